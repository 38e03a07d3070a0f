(comment) @comment
(attribute_list) @decorator

[(function_definition name: (_) @name) (method_declaration name: (_) @name body: (_))] @function
(method_declaration name: (_) @name) @declaration
(assignment_expression
  left: (variable_name (name) @name)
  right: [(anonymous_function body: (_) @body) (arrow_function body: (_) @body)]) @function
[
  (class_declaration name: (_) @name)
  (interface_declaration name: (_) @name)
  (trait_declaration name: (_) @name)
  (enum_declaration name: (_) @name)
] @type
(namespace_definition name: (_) @name) @module
(const_declaration (const_element . (name) @name)) @variable
(function_call_expression
  function: (name) @_word
  arguments: (arguments . (argument [(string) (encapsed_string)] @name))
  (#eq? @_word "define")) @variable
[(property_declaration (property_element name: (variable_name (name) @name))) (enum_case name: (_) @name)] @field
