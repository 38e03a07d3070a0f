(call
  target: [(identifier) @call (dot left: [(alias) (atom)] right: (identifier) @call)]
  (#not-match? @call "^(def(p|module|macrop?|guardp?|delegate|impl|protocol|struct|exception)?|if|unless|case|cond|with|for|try|receive|quote|unquote|alias|import|require|use)$"))
; Without arguments, `value.name` reads a field.
(call target: (dot right: (identifier) @call) (arguments))
(binary_operator operator: "|>" right: (identifier) @call)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @call operator: "/"))

; Attributes and types are written like calls.
(unary_operator operator: "@" operand: (call target: (identifier) @notCall))
(unary_operator
  operator: "@"
  operand: (call target: (identifier) @_word (arguments) @notCall)
  (#match? @_word "^(spec|typep?|opaque|(macro)?callback)$"))
