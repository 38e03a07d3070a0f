[(comment) (block_comment)] @comment
(annotation) @decorator

(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @declaration
[
  (class_definition name: (_) @name)
  (trait_definition name: (_) @name)
  (object_definition name: (_) @name)
  (enum_definition name: (_) @name)
  (type_definition name: (_) @name)
] @type
[(package_object name: (_) @name) (package_clause name: (_) @name body: (_))] @module
[
  (val_definition pattern: (identifier) @name)
  (var_definition pattern: (identifier) @name)
  (val_declaration name: (_) @name)
  (var_declaration name: (_) @name)
  (given_definition name: (_) @name)
] @variable
[(simple_enum_case name: (_) @name) (full_enum_case name: (_) @name)] @field
