# A stage, or a script that it runs, has put another compiler in place of the proven one.
rules:
  - id: reloads.ftn
    match: '^Cray Fortran : Version (?P<version>\d+\.\d+\.\d+)'
    outcome: toolchain-drift
    rank: overriding
    contradicts: cce
    summary: 'ftn said in the stage that it is {version}'
    signature: cce
    examples:
      - {log: "Cray Fortran : Version 18.0.1", exit: 0}
      - {log: "Cray Fortran : Version 1.2.3", outcome: pass}
  # A script may reset the modules and then load the right ones again.
  - id: reloads.cce
    match: ' => cce/(?P<version>\d[\d.]*)'
    outcome: toolchain-drift
    rank: overriding
    contradicts: cce
    revocable: true
    summary: 'the stage loaded cce {version}'
    signature: cce
    examples:
      - {log: "  1) cce/1.2.3 => cce/18.0.1", exit: 0}
      - {log: "  1) cce/1.2.3 => cce/18.0.1\n  1) cce/18.0.1 => cce/1.2.3", outcome: pass}
  - id: reloads.rocm
    match: ' => rocm/(?P<version>\d[\d.]*)'
    outcome: toolchain-drift
    rank: overriding
    contradicts: rocm
    revocable: true
    summary: 'the stage loaded rocm {version}'
    signature: rocm
    examples:
      - {log: "  2) rocm/1.2.3 => rocm/6.3.1", exit: 0}
