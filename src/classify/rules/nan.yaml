# NaN as a printed value, and programs' complaints of NaN or Inf. These count even at exit status 0.
terms:
  nan: '[-+]?(?:NaN[QS]?|nan|NAN)(?:\(\w*\))?'
  nan_word: '\b(?i:nan)(?:s|''s|\(s\))?'
  nan_assigned: '[\w)\]|.''%]\s*=+>?\s*[(\[]?\s*%{nan}(?:$|[\s,;)\]}]|\.(?:\s|$))|1\.#[QS]NAN'
  nan_in_row: '\d\.\d*(?:[eEdD][-+]?\d+)?[\s,|]+%{nan}(?:\s*$|\s*[,;)\]|]|\s+(?:[-+.1-9]|0\S|%{nan}\b|\s[A-Za-z]))|(?:^|[\s,(])%{nan}[\s,|]+(?:[-+]?\d*\.\d|%{nan}(?:$|[\s,)\]]))|(?:^|[\s=:(,\[])-nan\b'
  # What follows may show this NaN to be the next label instead, as in `max 8.5 nan count = 0`.
  nan_after_number: '\d\.\d*(?:[eEdD][-+]?\d+)?[\s,|]+%{nan}\s'
  quantity: '(?i:norm|resid(?:ual)?|energy|error|loss|value|sum|mean|min|max|mass|result|time|dt|cfl|diff(?:erence)?|density|pressure|temperature|velocity|speed|total|checksum)'
  nan_labelled: '(?:^\s*|:\s*[(\[]?\s*|\S\s\s+|\d[,\s]\s*|\d,? +\w+ |(?:^|[=:] )[(\[]\s*|\|\s*|\.\.\.\s*|\b(?:%{quantity}|(?i:got|actual|expected|to|vs\.?|of)) )%{nan}(?:\s*$|\s*[,;)\]}|]|\s+[-+(]?\.?\d|\s\s|\s+[-+]?(?i:inf)| \w+ ?=| \w+ [-+]?\d[.e]|\s+(?:s|ms|K|J|Pa|m/s|eV|%|-)(?:\s|$)| \w+: )'
  nan_value: '\b%{quantity} %{nan} (?:after|exceeds|>|<)|%{nan_assigned}|%{nan_in_row}|%{nan_after_number}|%{nan_labelled}'
  nan_of_quantity: '\b%{quantity}["'']?\s*:\s*%{nan}(?:\s*$|\s*[,;)\]}|]|\s\s| - )|\b%{quantity}\s+%{nan}\s+%{quantity}\s'
  nan_event: '(?i:detected|found|encountered|occurred|appeared|produced|generated|present|seen|trapped)\b'
  nan_report: '%{nan_word}(?: values?| or (?i:inf)\w*|/(?i:inf)\w*)? (?:(?i:was|were|is|are|has been|have been) )?%{nan_event}|%{nan_word} in (?i:time ?step|the solution)'
  # What programs call a count of NaNs.
  nan_tally: '(?i:(?:\b|_)(?:nans?(?:(?:/| or |_or_)infs?)?|non-?finite)[ _]?(?:count|cells|values|entries|elements|points|found|detected)|(?:\bnumber of |\bn(?:um)?_|#)(?:nans?|non-?finite)(?: values| cells| entries)?|\bnans)(?: in(?: the)? \w+| \(\w+\))?'
  # Counts that are not zero.
  nan_count_given: '(?i:(?:nan|\binf)[ _]?count|number of (?:nan|inf)s?)\s*[=:]\s*[1-9]'
  nan_counted: '%{nan_count_given}|%{nan_tally}["'']?\s*[=:]\s*[1-9]|(?i:(?:\bnan count|\d\s+nans) +[1-9]\d*(?:$|[,;]|\s+\w+ )|\bnan[ _](?:fraction|ratio)\s*[=:]\s*[0.]*[1-9]|\b(?:has|found|contains|any)[ _]nans?["'']?\s*[=:?]\s*\.?(?:true|t|yes|1)\b|(?:^|[=:] ?\S+\s+|\d\s+|[,;]\s*)nan ?[=:] ?[1-9]\d*(?:$|[,;]|\s+(?:inf|\w+ ?[=:])))'
  nan_check_failed: '(?i:nan(?:/inf)? ?(?:check(?:ing)?|test|trap|guard|scan|count)(?: (?:on|of|for|in) \w+)?\W+(?:failed|triggered|exceeded|found [1-9]|[1-9]\d* found))'
  nan_stated: '%{nan_report}|%{nan_word} (?i:in|at|on|for|during|error|values? (?:in|at|for)|residuals?)\b|(?i:detected|found|encountered|contains?|containing|has|have|is|are|was|became|becomes?|got|produced|generated|returned|due to|because of|error:?|fatal:?|abort:?|stop)(?: (?i:an?|some|\d+|\d\.\S+))?:? +%{q}?%{nan_word}(?:$|[^\w.-]|\.(?:\s|$))|[Aa]ssert.*!\s*(?:std::)?isnan.*failed|Non-numeric (?:atom|pressure|box)|%{nan_counted}|%{nan_check_failed}|\(or %{nan_word}\) .*%{nan_event}|NANORINF|%{nan_word} ?!'
  nan_complaint: '%{nan_stated}|%{nan_word}(?i: or | and |/)(?i:inf)|(?i:inf\w* or |inf\w* and |inf/)%{nan_word}(?:$|[^\w.-]|\.(?:\s|$))|(?:(?:^|[^\w.+-])[1-9]\d*|0\.[1-9]\d*E\+\d+) %{nan_word}(?:$|[^\w.-]|\.(?:\s|$))'
  inf_complaint: '(?i:\b(?:inf|infs|infinity|infinities|infinite values?|non-?finite(?: \w+)?) (?:detected|encountered)|(?:detected an?|contains) inf(?:inity|s)?(?:\s*$|[^\w -]| (?:in|at|on|or|and|values?|entr\w+|elements?)\b)|(?:encountered|contains|detected|found) (?:an? )?(?:non-?finite|infinite value|infinity)|\b(?:is|are) (?:not finite|non-?finite)|non-?finite (?:value|number|entr)\w* (?:in|at)\b|(?:residual|energy|norm|solution|result) is not a number|infinite or not-a-number|0\.[1-9]\d*E\+\d+ infs\b|(?:has|contains|found|detected) an? not-a-number|error:? +(?:inf|infinity) (?:in|at)\b)'
  nan_negated: '(?i:(?:\b(?:no|not|never|without|zero|free of|neither)|n''t|(?:^|[^\w.])0) (?:(?:any|a|an|contain|find|have|detect|be|infs?|or|nor|more) )*(?:nan|inf|non-?finite)|(?:\b(?:no|none)|(?:^|[^\w.])0) (?:(?:out )?of (?:the )?(?:\d+ )?)?(?:\w+ )?(?:is|are|was|were|contains?|has|have) (?:an? )?(?:nan|inf\b|non-?finite)|(?:^|[^\w.])0(?: ?/ ?| of | out of )\d+ (?:nan|non-?finite)|nan[ -]free|nans? (?:\w+ )?(?:not|never) %{nan_event}|nan.*\b(?:none found|not (?:found|detected))\b)'
  nan_supposed: '(?i:\b(?:check|test|scan|look|search|guard|trap|watch|verif|ensur)\w* (?:\w+ ){0,3}(?:for|against|if|whether|on|that) [^:]*(?:nan|inf|finite)|\b(?:checking|testing|using|fill value is) (?:inf/)?nan|\b(?:if|whether|unless|will|would|should|may|might|avoid|prevent|(?:stop|abort|halt|exit) when)\b[^:;]*(?:nan|finite))'
  nan_tested: '(?i:nan.*\b(?:passed|ok|handled|as expected|(?:is|are) (?:enabled|disabled|on|off|allowed|ignored|expected|skipped|masked))\b|nan(?:/inf)? (?:tests|checks|cases)\b|\b(?:test|testing|case|running|check|mode|name|trap\w*)(?: \d+)?:? +nan\s*$)|(?:\bPASS(?:ED)?[\]:]|\bok \d+ -|\xE2\x9C[\x93\x94]) [^:=]*(?i:nan|finite)'
  column: '(?:%{quantity}|(?i:step|iter\w*|field|name|variable|count|std\w*|avg|rms|inf))(?:\s\s+|\t|\s*\|\s*)'
  nan_heading: '\b(?:%{column}{3}|(?i:min)[\s|]+(?i:max)[\s|]+%{column}?)(?i:nan)[A-Za-z\s|]*$'
  answered_no: '(?i:(?:[:=?]|\.\.\.|\bcount\b)\s*(?:0+(?:\.0*)?(?:e[-+]0+)?(?:\s*$|\s*[,;/()|}%\[]|\.?\s+[a-z#-]|\.$)|\.?(?:no|none|f|false|off|on|ok|pass|clean|enabled|disabled)(?:\W*$|\.?[,;]|\s+\w+ ?[=:])))'
  nan_noun: '(?i:count|cell|value|entr|element|point|frac|ratio|percent|total|status|flag|error|check|test|scan|trap|detect|%{nan_event}|(?:or|and|in|at|on|for|is|was|are)\b)'
  # The answer must follow in the same clause: `pressure is NaN, cell: 0` denies nothing.
  nan_none: '(?i:(?:nan(?:s|[_/-]|\s*\(|\s+%{nan_noun})|finite|\binf\b)[^,;:=]*%{answered_no}|nan[^\w,;:=]*%{answered_no}|\bnans? +0,? +inf|(?:\btotal|[a-z][\s=:]+[-+]?\d\S*)\s+nans? +0\s*$)'
  nan_located: '(?:%{nan_word} (?:%{nan_event}|(?i:in|at|on)\b)|\b(?i:is) %{nan_word})[^,;:=]*\b(?i:rank|proc\w*|gpu|device|thread|position|component|cell|step|index|node|element|level|block|iter\w*|time|[ijktxyz]) ?[=:]\s*\d'
  nan_modifier: '(?i:nan(?:(?:/| or | and )infs?)?[ -](?:check|scan|guard|trap|test|detect(?:ion|or)|polic|handl|support|mask|filter|propagat|fill|safe|aware|count\b)|nans? (?:\w+ )?(?:will|supported|enabled|disabled|initiali[sz]ed|active)\b)'
  nan_setting: '(?i)(?:^|[\s="''])(?:-[a-z-][\w-]*=|(?:--[a-z]|-[a-hj-mo-z]|-init)[\w-]* )s?nan\b|(?:check|abort|stop|trap|ignore|skip|allow|replace)(?:\w*_| on | )nan\w*\s*[=:]\s*1\b|(?:fill[_ ]?value|missing[_ ]?value|no_?data\w*|\binit(?:_\w+)?|sentinel)\W*[=:]\s*s?nan\b|\b(?:fill\w*|setting|initiali[sz](?:ing|ed)|poison\w*) (?:[^,;]* )?(?:to|with) (?:\w+ )?nan|\b(?:allowed|tolerated|max)[ _](?:number of )?nan(?:s|[ _]count)'
  nan_in_name: '^\s*(?:checking .*\.\.\. |-- |Start +\d+: |\[ *(?:RUN|OK|PASSED|SKIPPED) *\]|(?:PASS|XFAIL|SKIP): |ok \d|\[[ \d]+%\]|\[\d+/\d+\] (?:Building|Linking|Compiling|Generating))|Test +#\d+: |\.py::\S+ (?:PASSED|SKIPPED|XFAIL)|\s\.\.\. ok\b|^\s*\d+ - \S+ \('
  nan_diagnostic: '(?:%{source}):\d+(?::\d+)?: (?:warning|note|remark|error)|\(\d+\): (?:warning|remark|error)|, line \d+: (?:warning|error)|\bat \(1\)|\[-W[\w=-]+\]|^\s*(?i:real|double|complex|float|const)\b.*(?:::|;)|-[WISF]-\d{4}-|^\s*(?:assert|def|import|>>>) '
  nan_source_follows: '(?P<veto>%{source}(?::\d+:\d+|\(\d+\)|", line \d+): (?:warning|note|remark|error)|ftn-\d+ \w+: |^\s*File ".*", line \d+, in )'
  # Narrower than `quoted`, since tables have bars and some codes mark results with `!`.
  nan_quoted: '^ +\d+ \|(?:[^|]|\|\|)*[(;="''!](?:[^|]|\|\|)*$|^\s*(?:\++ \w|//|/\*|# ?(?:define|if|include)\b|(?i:if ?\(|call \w+ ?\(|print ?\*|write ?\(|return\b)|(?:f?printf|echo|throw|raise)\b)|\);\s*$'
  # Each doubt cancels a match, unless the line also holds evidence that is stronger than that doubt.
  nan_certain: '%{nan_assigned}|%{nan_in_row}|%{nan_of_quantity}|%{nan_count_given}|(?i:: (?:found|detected) [1-9]\d* nan|\b(?:rank|step) 0 nan %{nan_event}(?:$| in | at ))|Error: .*must not'
  nan_doubted: '^(?:.*%{nan_certain}|.*(?P<veto>%{nan_negated}|%{nan_supposed}|%{nan_tested}|%{nan_heading}))'
  nan_counted_none: '^(?:.*(?:%{nan_certain}|%{nan_counted}|%{nan_located})|.*(?P<veto>%{nan_none}))'
  nan_only_named: '^(?:.*(?:%{nan_certain}|%{nan_stated}|%{inf_complaint}|(?::\s*|\b%{quantity} )%{nan} \w+ ?[=:] ?0)|.*(?P<veto>%{nan_modifier}|(?i:nan) [\w ]+%{answered_no}))'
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
      - '%{nan_counted_none}'
      - '%{nan_only_named}'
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
      - {log: "u: min -0.31 max 893.289 nan count = 3", exit: 0}
      - {log: "u: min nan max nan nan count = 0", exit: 0}
      - {log: "nan count = 0, energy: NaN", exit: 0}
      - {log: "NaN count = 3, Inf count = 0, halo ok", exit: 0}
      - {log: "nan_count=7 inf_count=0", exit: 0}
      - {log: "NaN: 5, Inf: 0, finite: 4091", exit: 0}
      - {log: "NaNs in u: 0, NaNs in v: 6", exit: 0}
      - {log: "NaN fraction = 0.25", exit: 0}
      - {log: "has_nan=True max=3.5", exit: 0}
      - {log: "non-finite values: 3", exit: 0}
      - {log: "Checking for NaN: found 3 NaNs", exit: 0}
      - {log: "NaN guard: pressure is NaN", exit: 0}
      - {log: "NaN detected on rank: 0", exit: 0}
      - {log: "rank 0 NaN detected", exit: 0}
      - {log: "pressure is NaN, cell: 0", exit: 0}
      - {log: "The run will stop: NaN detected", exit: 0}
      - {log: "  0.25 NaN 0 0", exit: 0}
      - {log: "  3  0.25  NaN  converged: F", exit: 0}
      - {log: "  3  -inf nan nan", exit: 0}
      - {log: "step 12 max 0.5 drag nan lift 0.25", exit: 0}
      - {log: "loss: nan - accuracy: 0.1", exit: 0}
      - {log: '{"energy": NaN, "step": 0}', exit: 0}
      - {log: "Total energy ........ NaN", exit: 0}
      - {log: "energy: NaN iterations: 0", exit: 0}
      - {log: "err 0.5 nan tolerance 1e-6", exit: 0}
      - {log: "NaN/Inf check on density failed", exit: 0}
      - {log: "nan count = 0 inf count = 4", exit: 0}
      - {log: "density   NaN   NaN", exit: 0}
      - outcome: pass
        log: |
          u: min -0.31 max 893.289 nan count = 0
          t = 0.125 NaN count = 0 mean = 3.25
          t = 0.125 NaN: 0, Inf: 0, finite: 4096
          max 3.5 nan 0 inf 0
          step 40 NaN fraction = 0.000
          t = 0.125 NaN detected: false
          Inf detected: no
          0 of 4096 values are NaN
          no field contains NaN
          the solution doesn't contain NaNs
          t = 0.125 NaN check took 0.002 s
          NaN/Inf check: PASS
          NaN check failed: 0
          t = 0.125 NaN particles: 0
          [PASS] NaN in the input is rejected
          Stop when NaN is found: yes
          max allowed NaN count = 10
          check_nan_values = 1
          step   time   dt   NaN   Inf
          name | min | max | NaN | Inf
          FFLAGS=-finit-real=nan
          halo initialised to NaN
          the far field contains inf boundary conditions
      - {log: "Checking Inf/NaN in the halo\nthe halo is NaN free\nNaNs in depth: 0 of 64\nNaN found? no", outcome: pass}
  - id: nan.seen-in-build
    match: '%{nan_assigned}|%{nan_in_row}|%{nan_after_number}|%{nan_report}|%{nan_count_given}'
    unless: *not_output
    outcome: runtime-nan
    kinds: build
    before: 1
    after: 1
    also:
      - '%{nan_doubted}'
      - '%{nan_counted_none}'
      - '%{nan_only_named}'
      - '^\s*(?P<text>\S.*\S)'
      - '(?P<veto>\s-[cDIo]\s?\S|;\s*$)'
    above: '%{nan_source_follows}'
    below: '^[\s~-]*(?P<veto>\^|1\s*$)'
    summary: 'the run gave NaN or Inf: {text}'
    signature: '{text}'
    once: true
    examples:
      - {log: "./wave\nkinetic energy = NaN", exit: 0, kind: build}
      - {log: "mesh.c:7:9: warning: unused variable\n  double x = NAN,\n         ^", kind: build, outcome: pass}
      - {log: "./wave\nu: max 893.289 nan count = 0", kind: build, outcome: pass}
      - {log: "./wave\nu: max 893.289 nan count = 3", exit: 0, kind: build}
      - {log: "kinetic energy = NaN", kind: configure, outcome: pass}
