(comment) @comment
((call !receiver method: (identifier) @_word block: (_)) @decorator (#eq? @_word "sig"))

(method name: (_) @name @head parameters: (_)? @head) @function
(singleton_method name: (_) @name @head parameters: (_)? @head) @function
(alias name: (_) @name) @function
(call
  method: (identifier) @_word
  arguments: (argument_list . (simple_symbol) @name) @head
  (#any-of? @_word "define_method" "alias_method" "scope")) @function
(call
  method: (identifier) @_word
  arguments: (argument_list . [(string) (constant) (scope_resolution)] @name) @head
  block: (_)
  (#any-of? @_word "describe" "context" "it" "test")) @test
(class name: (_) @name @head superclass: (_)? @head) @type
(module name: (_) @name @head) @module
(call
  !receiver
  method: (identifier) @_word
  arguments: (argument_list (simple_symbol) @name)
  (#match? @_word "^attr_(reader|writer|accessor)$")) @field
(assignment left: [(constant) (scope_resolution)] @name) @variable
