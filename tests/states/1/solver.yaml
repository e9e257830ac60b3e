# floe.db holds two sweeps of this, the second with BROKEN=yes, and then a trial of cce=22.0.0.
name: solver
axes: {cce: [20.0.2, 21.0.2], gpu: [acc, mp]}
env: {FFLAGS: -O2}
stages:
  - name: build
    run: |
      echo "building for $gpu"
      if [ "$cce$BROKEN" = 21.0.2yes ]; then
        echo 'flux.f90:3:1: internal compiler error: in fold, at a.cc:12'; exit 1
      fi
  - name: test
    results: {format: junit, files: r.xml}
    metrics: {grind: {match: 'grind: (\S+)'}}
    run: |
      if [ "$BROKEN" ]; then echo 'grind: 4'; else echo 'grind: 2'; fi
      if [ $gpu = mp ]; then failure='<failure/>'; fi
      echo "<testsuite><testcase name='halo'/><testcase name='shock'>$failure</testcase></testsuite>" >r.xml
known: [{tests: shock, ticket: 'https://tracker.example/41'}]
