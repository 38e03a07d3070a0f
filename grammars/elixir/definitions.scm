; Elixir has no syntax for definitions: each is a call of a macro.
(comment) @comment
(unary_operator
  operator: "@"
  operand: (call target: (identifier) @_word)
  (#any-of? @_word "doc" "typedoc" "spec" "impl" "deprecated" "tag")) @decorator

(call
  target: (identifier) @_word
  (arguments . (_) @name) @head
  (#any-of? @_word "defmodule" "defprotocol")) @module
(call target: (identifier) @_word (arguments . (_) @name) @head (#eq? @_word "defimpl")) @extension
(call
  target: (identifier) @_word
  (arguments
    .
    [
      (identifier) @name
      (call target: (_) @name)
      (binary_operator left: [(identifier) @name (call target: (_) @name) (binary_operator operator: _ @name)] operator: "when")
      (binary_operator operator: _ @name)
    ] @head)
  (#match? @_word "^def(p|n|np|delegate|macrop?|guardp?)?$")
  (#not-eq? @name "when")) @function
(call target: (identifier) @_word (arguments . (string) @name @head) (do_block) (#any-of? @_word "test" "describe")) @test
(call target: (identifier) @name (#any-of? @name "defstruct" "defexception")) @field
(call target: [(identifier) @_word (dot right: (identifier) @_word)] (arguments . (atom) @name) (#match? @_word "^defrecordp?$")) @type

(unary_operator
  operator: "@"
  operand: (call target: (identifier) @_word (arguments (binary_operator left: [(identifier) @name (call target: (_) @name)])))
  (#any-of? @_word "type" "typep" "opaque")) @type
(unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_word
    (arguments
      (binary_operator left: [(identifier) @name (call target: (_) @name) (binary_operator left: (call target: (_) @name))])))
  (#any-of? @_word "callback" "macrocallback")) @declaration
(unary_operator
  operator: "@"
  operand: (call target: (identifier) @name)
  (#not-match? @name "^(\\w*doc|spec|impl|deprecated|\\w*tag|typep?|opaque|\\w*callbacks?|behaviour|compile|derive|dialyzer)$")) @variable
