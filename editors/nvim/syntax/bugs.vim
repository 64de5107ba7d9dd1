" Highlights BUGS and JAGS models.

if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,.
syntax keyword bugsBlock var nimbleCode
syntax keyword bugsRepeat for in

syntax match bugsBlock /\<\%(model\|data\)\ze\s*\%([{;#]\|$\)/
syntax match bugsFunction /\<\a\k*\ze\s*(/
syntax match bugsTruncation /\<[TIC]\ze\s*(/
syntax match bugsOperator /[-+*/%^<>=!&|:~]/
syntax match bugsNumber /\<\%(\d\+\.\=\d*\|\.\d\+\)\%([eE][-+]\=\d\+\)\=/

syntax match bugsComment /#.*/ contains=@Spell
syntax region bugsComment start=/\/\*/ end=/\*\// contains=@Spell
syntax sync ccomment bugsComment minlines=100

highlight default link bugsBlock Keyword
highlight default link bugsRepeat Repeat
highlight default link bugsFunction Function
highlight default link bugsTruncation Statement
highlight default link bugsOperator Operator
highlight default link bugsNumber Number
highlight default link bugsComment Comment

let b:current_syntax = 'bugs'
