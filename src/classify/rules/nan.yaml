# NaN as a printed value, and programs' complaints of NaN or Inf. These count even at exit status 0.
terms:
  nan: '[-+]?(?:NaN[QS]?|nan|NAN|Nan)(?:\(\w*\))?'
  nan_word: '\b(?i:nan)(?:s|''s|\(s\))?'
  nan_ends: '(?:\s*$|\s*[,;)\]}|]|\.(?:\s|$)|\s+[-+(]?\.?\d|\s+%{nan}\b|\s\s|\s+[-+]?(?i:inf)|\s+[\w/^%]+\s*$)'
  nan_assigned: '[\w)\]|] ?\s*=\s*[(\[]?\s*%{nan}(?:$|[\s,;)\]}]|\.(?:\s|$))'
  nan_in_row: '\d\.\d*(?:[eEdD][-+]?\d+)?[\s,|]+%{nan}(?:$|[\s,;)\]|])|(?:^|\s)%{nan}[\s,|]+(?:[-+]?\d*\.\d|%{nan}(?:$|[\s,]))|(?:^|[\s=:(,\[])-nan\b'
  nan_labelled: '(?:^\s*|:\s*[(\[]?\s*|\S\s\s+|\d,?\s+|[(\[]\s*|\|\s*|\b(?i:norm|residual|energy|error|loss|value|got|sum|mean|min|max|mass|result|time|dt|cfl|actual|expected|diff|difference|to|vs\.?|of) )%{nan}(?:\s*$|\s*[,;)\]}|]|\s+[-+(]?\.?\d|\s\s|\s+[-+]?(?i:inf)| \w+ ?=|\s+(?:s|ms|K|J|Pa|m/s|eV|%)(?:\s|$))'
  nan_value: '%{nan_assigned}|%{nan_in_row}|%{nan_labelled}'
  nan_event: '(?i:detected|found|encountered|occurred|appeared|produced|generated|present|seen)\b'
  nan_report: '%{nan_word}(?: values?| or (?i:inf)\w*|/(?i:inf)\w*)? (?:(?i:was|were|is|are|has been|have been) )?%{nan_event}|%{nan_word} in (?i:time ?step|the solution)'
  nan_complaint: '%{nan_report}|%{nan_word} (?i:in|at|on|for|during|or inf\w*|and inf\w*|error|values? (?:in|at|for)|residuals?)\b|(?i:detected|found|encountered|contains?|containing|has|have|is|are|was|became|becomes?|got|produced|generated|returned|due to|because of|error:?|fatal:?|abort:?|stop|inf\w* or|inf\w* and)(?: (?i:an?|some|\d+|\d\.\S+))?:? +%{q}?%{nan_word}(?:$|[^\w.-]|\.(?:\s|$))|%{nan_word}/(?i:inf)|(?i:inf)/%{nan_word}|\b[1-9]\d* %{nan_word}\b|(?i:nan[ _]?count|number of nans?|nans? found|\bnans)\s*[=:]\s*[1-9]|(?i:nan check(?:ing)?:? +failed)|NANORINF|%{nan_word} ?!'
  inf_complaint: '(?i:\b(?:inf|infs|infinity|infinities|infinite values?|non-?finite(?: \w+)?) (?:detected|encountered)|detected an? inf(?:inity)?\b|(?:encountered|contains|detected|found) (?:an? )?(?:non-?finite|infinite value|infinity)|\b(?:is|are) (?:not finite|non-?finite)|(?:residual|energy|norm|solution|result) is not a number|infinite or not-a-number)'
  nan_denial: '(?i:\b(?:no|not|never|without|zero|free of|0) (?:(?:any|a|an|contain|find|have|detect|be|infs?|or|more) )*(?:nan|inf|non-?finite)|\b(?:check|test|scan|look|search|guard|trap|watch)\w* (?:\w+ ){0,3}(?:for|against|if|whether|on|that) .*(?:nan|inf|finite)|\b(?:if|when|whether|unless|will|would|should|may|might|can|avoid|prevent)\b.*(?:nan|finite)|(?:nan|finite).*(?:[:=]|\.\.\.)\s*(?:0|no|none|f|false|\.false\.|off|on|ok|enabled|disabled|passed)\W*$|nan.*\b(?:is|are) (?:enabled|disabled|on|off|allowed|ignored|expected)\b)'
  nan_setting: '(?i)(?:^|\s)--?[\w-]+[= ]s?nan\b|(?:fill_?value|missing|nodata|init\w*|default|sentinel|poison\w*|padding)\W+(?:\w+\W+){0,3}s?nan\b|(?:fill\w*|set|setting|initiali[sz]\w+) .*(?:to|with) (?:\w+ )?nan'
  nan_in_name: '^\s*(?:checking |-- |Start +\d+: |\[ *(?:RUN|OK|PASSED|SKIPPED) *\]|(?:PASS|XFAIL|SKIP): |ok \d|\[[ \d]+%\]|\[\d+/\d+\] (?:Building|Linking|Compiling|Generating))|Test +#\d+: |\s(?:Passed|PASSED|SKIPPED|\.\.\. ok)\b|^\s*\d+ - \S+ \('
  nan_diagnostic: '(?:%{source}):\d+(?::\d+)?: (?:warning|note|remark|error)|\(\d+\): (?:warning|remark|error)|, line \d+: (?:warning|error)|\bat \(1\)|\[-W[\w=-]+\]|\s::\s|-[WISF]-\d{4}-|^\s*(?:assert|def|import|>>>) '
  nan_source_follows: '(?P<veto>%{source}(?::\d+:\d+|\(\d+\)|", line \d+): (?:warning|note|remark|error)|ftn-\d+ \w+: |^\s*File ".*", line \d+, in )'
rules:
  # One rule and no signature of its own, so that a run has one NaN whichever line shows it first.
  - id: nan.seen
    match: '%{nan_value}|%{nan_complaint}|%{inf_complaint}'
    unless: &not_output ['%{quoted}', '%{nan_setting}', '%{nan_in_name}', '%{nan_diagnostic}']
    outcome: runtime-nan
    kinds: test
    before: 1
    after: 12
    also:
      - '^(?:.*(?:%{nan_assigned}|%{nan_in_row})|.*(?P<veto>%{nan_denial}))'
      - '^\s*(?P<text>\S.*\S)'
      - '%{place}'
      - '::(?P<function>\w+)\(\)'
      - '^\s*(?P<function>[A-Za-z]+_\w+): '
    above: '%{nan_source_follows}'
    below: ['(?i:error|abort\w*) in %{place}', '^(?P<signal>SIGABRT)']
    covers: [runtime.gnu-signal, runtime.intel, runtime.assertion, mpi.signal, mpi.petsc]
    summary: 'the run gave NaN or Inf: {text}'
    signature: '{stage}'
    examples:
      - {log: "step 4  kinetic energy =   NaN\nstep 5  enstrophy = -nan\nNaN detected on rank 3", exit: 0, bug: any-nan}
      - {log: "   12   0.125E+00        NaN   0.3E-02", exit: 0, bug: any-nan}
      - {log: "ERROR: pressure is NaN in cell 17\napplication called MPI_Abort(MPI_COMM_WORLD, 1) - process 0", bug: any-nan}
      - {log: "no convergence, residual = nan", exit: 0}
      - {log: "Inf detected in the flux", exit: 0}
      - outcome: pass
        log: |
          No NaN values found in the halo
          NaNs found: 0
          Checking for NaN or Inf in the restart file
          NaN trapping: on
          Inf norm = 2.0e-9
          FFLAGS = -g -finit-real=nan
          depth:_FillValue = NaN
          2/9 Test #2: nan ......   Passed    0.10 sec
              7 |   x = NAN
          Note: The following floating-point exceptions are signalling: IEEE_INVALID_FLAG
  - id: nan.seen-in-build
    match: '%{nan_assigned}|%{nan_in_row}|%{nan_report}'
    unless: *not_output
    outcome: runtime-nan
    kinds: build
    before: 1
    after: 1
    also: ['^(?:.*(?:%{nan_assigned}|%{nan_in_row})|.*(?P<veto>%{nan_denial}))', '^\s*(?P<text>\S.*\S)', '(?P<veto>\s-[cDIo]\s?\S|;\s*$)']
    above: '%{nan_source_follows}'
    below: '^[\s~-]*(?P<veto>\^|1\s*$)'
    summary: 'the run gave NaN or Inf: {text}'
    signature: '{stage}'
    examples:
      - {log: "./wave\nkinetic energy = NaN", exit: 0, kind: build}
      - {log: "mesh.c:7:9: warning: unused variable\n  double x = NAN,\n         ^", kind: build, outcome: pass}
      - {log: "kinetic energy = NaN", kind: configure, outcome: pass}
