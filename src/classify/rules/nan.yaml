# NaN as a printed value, and programs' complaints of NaN or Inf. These count even at exit status 0.
terms:
  nan: '[-+]?(?:NaN[QS]?|nan|NAN)(?:\(\w*\))?'
  nan_word: '\b(?i:nan)(?:s|''s|\(s\))?'
  nan_assigned: '[\w)\]|.''%]\s*=+>?\s*[(\[]?\s*%{nan}(?:$|[\s,;)\]}]|\.(?:\s|$))|1\.#[QS]NAN'
  nan_in_row: '\d\.\d*(?:[eEdD][-+]?\d+)?[\s,|]+%{nan}(?:$|[\s,;)\]|])|(?:^|[\s,(])%{nan}[\s,|]+(?:[-+]?\d*\.\d|%{nan}(?:$|[\s,)\]]))|(?:^|[\s=:(,\[])-nan\b'
  quantity: '(?i:norm|resid(?:ual)?|energy|error|loss|value|sum|mean|min|max|mass|result|time|dt|cfl|diff(?:erence)?|density|pressure|temperature|velocity|speed|total|checksum)'
  nan_labelled: '(?:^\s*|:\s*[(\[]?\s*|\S\s\s+|\d[,\s]\s*|\d,? +\w+ |(?:^|[=:] )[(\[]\s*|\|\s*|\b(?:%{quantity}|(?i:got|actual|expected|to|vs\.?|of)) )%{nan}(?:\s*$|\s*[,;)\]}|]|\s+[-+(]?\.?\d|\s\s|\s+[-+]?(?i:inf)| \w+ ?=| \w+ [-+]?\d[.e]|\s+(?:s|ms|K|J|Pa|m/s|eV|%)(?:\s|$))'
  nan_value: '\b%{quantity} %{nan} (?:after|exceeds|>|<)|%{nan_assigned}|%{nan_in_row}|%{nan_labelled}'
  nan_event: '(?i:detected|found|encountered|occurred|appeared|produced|generated|present|seen|trapped)\b'
  nan_report: '%{nan_word}(?: values?| or (?i:inf)\w*|/(?i:inf)\w*)? (?:(?i:was|were|is|are|has been|have been) )?%{nan_event}|%{nan_word} in (?i:time ?step|the solution)'
  nan_complaint: '%{nan_report}|%{nan_word} (?i:in|at|on|for|during|or inf\w*|and inf\w*|error|values? (?:in|at|for)|residuals?)\b|(?i:detected|found|encountered|contains?|containing|has|have|is|are|was|became|becomes?|got|produced|generated|returned|due to|because of|error:?|fatal:?|abort:?|stop|inf\w* or|inf\w* and)(?: (?i:an?|some|\d+|\d\.\S+))?:? +%{q}?%{nan_word}(?:$|[^\w.-]|\.(?:\s|$))|%{nan_word}/(?i:inf)|(?i:inf)/%{nan_word}|\b(?:[1-9]\d*|0\.[1-9]\d*E\+\d+) %{nan_word}\b|[Aa]ssert.*!\s*(?:std::)?isnan.*failed|Non-numeric (?:atom|pressure|box)|(?i:nan[ _]?count|number of nans?|nans? found|\bnans)\s*[=:]\s*[1-9]|(?i:nan ?check(?:ing)?\W+(?:failed|[1-9]\d* found))|\(or %{nan_word}\) .*%{nan_event}|NANORINF|%{nan_word} ?!'
  inf_complaint: '(?i:\b(?:inf|infs|infinity|infinities|infinite values?|non-?finite(?: \w+)?) (?:detected|encountered)|(?:detected an?|contains) inf(?:inity|s)?\b|(?:encountered|contains|detected|found) (?:an? )?(?:non-?finite|infinite value|infinity)|\b(?:is|are) (?:not finite|non-?finite)|non-?finite (?:value|number|entr)\w* (?:in|at)\b|(?:residual|energy|norm|solution|result) is not a number|infinite or not-a-number|(?:has|contains|found|detected) an? not-a-number|error:? +(?:inf|infinity) (?:in|at)\b)'
  nan_denial: '(?i:\b(?:no|not|never|without|zero|free of|0) (?:(?:any|a|an|contain|find|have|detect|be|infs?|or|more) )*(?:nan|inf|non-?finite)|\b(?:check|test|scan|look|search|guard|trap|watch)\w* (?:\w+ ){0,3}(?:for|against|if|whether|on|that) [^:]*(?:nan|inf|finite)|\b(?:checking|testing|using|fill value is) (?:inf/)?nan|nan[ -]free|(?:nan|finite)[^=]*: 0 (?:of|out of|/) ?\d|\b(?:if|whether|unless|will|would|should|may|might|avoid|prevent)\b.*(?:nan|finite)|(?:nan|finite).*(?:[:=?]|\.\.\.)\s*(?:0|no|none|f|false|\.false\.|off|on|ok|enabled|disabled)\W*$|nan.*\b(?:passed|ok|handled|as expected|none found|not (?:found|detected)|(?:is|are) (?:enabled|disabled|on|off|allowed|ignored|expected))\b|nan(?:/inf)? (?:tests|checks|cases)\b|\b(?:test|testing|case|running|check|mode|name|trap\w*)(?: \d+)?:? +nan\s*$)'
  nan_setting: '(?i)(?:^|\s)--?[\w-]+[= ]s?nan\b|(?:fill_?value|missing_?value|no_?data\w*|\binit(?:_\w+)?|sentinel)\W*[=:]\s*s?nan\b|\b(?:fill\w*|setting|initiali[sz]ing|poison\w*) .*(?:to|with) (?:\w+ )?nan'
  nan_in_name: '^\s*(?:checking .*\.\.\. |-- |Start +\d+: |\[ *(?:RUN|OK|PASSED|SKIPPED) *\]|(?:PASS|XFAIL|SKIP): |ok \d|\[[ \d]+%\]|\[\d+/\d+\] (?:Building|Linking|Compiling|Generating))|Test +#\d+: |\.py::\S+ (?:PASSED|SKIPPED|XFAIL)|\s\.\.\. ok\b|^\s*\d+ - \S+ \('
  nan_diagnostic: '(?:%{source}):\d+(?::\d+)?: (?:warning|note|remark|error)|\(\d+\): (?:warning|remark|error)|, line \d+: (?:warning|error)|\bat \(1\)|\[-W[\w=-]+\]|^\s*(?i:real|double|complex|float|const)\b.*(?:::|;)|-[WISF]-\d{4}-|^\s*(?:assert|def|import|>>>) '
  nan_source_follows: '(?P<veto>%{source}(?::\d+:\d+|\(\d+\)|", line \d+): (?:warning|note|remark|error)|ftn-\d+ \w+: |^\s*File ".*", line \d+, in )'
  # Narrower than `quoted`, since tables have bars and some codes mark results with `!`.
  nan_quoted: '^ +\d+ \|(?:[^|]|\|\|)*[(;="''!](?:[^|]|\|\|)*$|^\s*(?:\++ \w|//|/\*|# ?(?:define|if|include)\b|(?i:if ?\(|call \w+ ?\(|print ?\*|write ?\(|return\b)|(?:f?printf|echo|throw|raise)\b)|\);\s*$'
  nan_doubted: '^(?:.*(?:%{nan_assigned}|%{nan_in_row}|Error: .*must not)|.*(?P<veto>%{nan_denial}))'
  # The usual denial, apart from the others because it needs no context and may come at every step.
  nan_all_clear: '^[^=]*\b(?i:no (?:nans?|infs?)(?:\(s\))?(?: or (?:inf|nan)s?)?(?: \w+){0,4})\W*$'
rules:
  # One rule that matches once: a NaN spreads, and only the line that first shows it says where it began.
  - id: nan.seen
    match: '%{nan_value}|%{nan_complaint}|%{inf_complaint}'
    unless: &not_output ['%{nan_all_clear}', '%{nan_quoted}', '%{nan_setting}', '%{nan_in_name}', '%{nan_diagnostic}']
    outcome: runtime-nan
    kinds: test
    before: 1
    after: 12
    also:
      - '%{nan_doubted}'
      - '^\s*(?P<text>\S.*\S)'
      - '%{place}'
      - '\b(?:in|of) (?P<function>[a-z]+_\w+)\('
      - '::(?P<function>\w+)\(\)'
      - '^\s*(?:ERROR: +)?(?P<function>[A-Za-z]+_\w+): '
    above: '%{nan_source_follows}'
    below: '(?i:error|abort\w*) in %{place}'
    covers: [runtime.gnu-signal, runtime.intel, runtime.assertion, mpi.signal, mpi.petsc]
    summary: 'the run gave NaN or Inf: {text}'
    signature: '{text}'
    once: true
    examples:
      - {log: "step 4  kinetic energy =   NaN\nstep 5  enstrophy = -nan\nNaN detected on rank 3", exit: 0, bug: nan-energy}
      - {log: "step 917  kinetic energy = -nan", exit: 0, bug: nan-energy}
      - {log: "   12   0.125E+00        NaN   0.3E-02", exit: 0, bug: nan-row}
      - {log: "ERROR: pressure is NaN in cell 17\napplication called MPI_Abort(MPI_COMM_WORLD, 1) - process 0", bug: nan-pressure}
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
      - {log: "Initial residual = nan, No Iterations 500", exit: 0}
      - {log: "   12 | 0.25 | NaN | 3", exit: 0}
      - {log: "!    total energy  =   NaN Ry", exit: 0}
      - {log: "difference = NaN  PASSED", exit: 0}
      - {log: "Checking Inf/NaN in the halo\nthe halo is NaN free\nNaNs in depth: 0 of 64\nNaN found? no", outcome: pass}
  - id: nan.seen-in-build
    match: '%{nan_assigned}|%{nan_in_row}|%{nan_report}'
    unless: *not_output
    outcome: runtime-nan
    kinds: build
    before: 1
    after: 1
    also: ['%{nan_doubted}', '^\s*(?P<text>\S.*\S)', '(?P<veto>\s-[cDIo]\s?\S|;\s*$)']
    above: '%{nan_source_follows}'
    below: '^[\s~-]*(?P<veto>\^|1\s*$)'
    summary: 'the run gave NaN or Inf: {text}'
    signature: '{text}'
    once: true
    examples:
      - {log: "./wave\nkinetic energy = NaN", exit: 0, kind: build}
      - {log: "mesh.c:7:9: warning: unused variable\n  double x = NAN,\n         ^", kind: build, outcome: pass}
      - {log: "kinetic energy = NaN", kind: configure, outcome: pass}
