" Highlights Stan. The server adds the colours of data, parameters and generated quantities.

if exists('b:current_syntax')
  finish
endif

syntax keyword stanType void int real complex array tuple vector row_vector matrix
syntax keyword stanType complex_vector complex_row_vector complex_matrix
syntax keyword stanType ordered positive_ordered simplex unit_vector
syntax keyword stanType sum_to_zero_vector sum_to_zero_matrix
syntax keyword stanType row_stochastic_matrix column_stochastic_matrix
syntax keyword stanType corr_matrix cov_matrix cholesky_factor_corr cholesky_factor_cov
syntax keyword stanBlock functions data transformed parameters model generated quantities
syntax keyword stanConditional if else
syntax keyword stanRepeat for in while
syntax keyword stanStatement break continue return target print reject fatal_error profile
syntax keyword stanTodo TODO FIXME contained

syntax match stanStatement /\<jacobian\ze\s*+=/
syntax match stanStatement /\%()\s*\)\@80<=T\ze\s*\[/
syntax match stanBound /\<\%(lower\|upper\|offset\|multiplier\)\ze\s*=/
syntax match stanFunction /\<\a\w*\ze\s*(/
syntax match stanOperator /[-+*/%\\^'<>=!&|?:~]\|\.[*/^]/
syntax match stanNumber /\%(\<\d[0-9_]*\%(\.[0-9_]*\)\=\|\w\@1<!\.\d[0-9_]*\)\%([eE][-+]\=\d\+\)\=i\=/
syntax region stanString start=/"/ end=/"\|$/

syntax match stanComment /\%(\/\/\|#\).*/ contains=stanTodo,@Spell
syntax region stanComment start=/\/\*/ end=/\*\// contains=stanTodo,stanTag,@Spell
syntax match stanTag /@\%(param\|returns\=\|throws\)\>/ contained
syntax match stanInclude /#include\>/ nextgroup=stanPath skipwhite
syntax match stanPath /"[^"]*"\|<[^>]*>\|[^ \t"<]\S*/ contained
syntax sync ccomment stanComment minlines=100

highlight default link stanType Type
highlight default link stanBlock Keyword
highlight default link stanConditional Conditional
highlight default link stanRepeat Repeat
highlight default link stanStatement Statement
highlight default link stanTodo Todo
highlight default link stanBound StorageClass
highlight default link stanFunction Function
highlight default link stanOperator Operator
highlight default link stanNumber Number
highlight default link stanString String
highlight default link stanComment Comment
highlight default link stanTag SpecialComment
highlight default link stanInclude Include
highlight default link stanPath String

let b:current_syntax = 'stan'
