" Highlights the table and the messages of a run.

if exists('b:current_syntax')
  finish
endif

syntax match stanresultsHeading /^\s\+mean\s.*\|^Live\. .*\|^Printed by the model:$/
syntax match stanresultsHistogram /[▁-█]\+/
syntax match stanresultsWarning /\c^warning\>/
syntax match stanresultsError /\c^error\>/

highlight default link stanresultsHeading Title
highlight default link stanresultsHistogram Special
highlight default link stanresultsWarning DiagnosticWarn
highlight default link stanresultsError DiagnosticError

let b:current_syntax = 'stanresults'
