; What C++ adds to C.
(template_declaration parameters: (_) (_) @wrapped .) @wrapper

; As in `TEST(Suite, Name) { … }`.
(function_definition
  !type
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list (parameter_declaration type: (type_identifier) @name !declarator) .))
  (#match? @_macro "^[A-Z][A-Z_]{3,}$")) @function
(function_definition declarator: (function_declarator declarator: (_) @name) (field_initializer_list) @body) @function
(function_definition declarator: [(operator_cast) (qualified_identifier)] @name) @function
(field_declaration
  declarator: [
    (function_declarator declarator: [(field_identifier) (operator_name)] @name)
    (_ (function_declarator declarator: [(field_identifier) (operator_name)] @name))
    (_ (_ (function_declarator declarator: [(field_identifier) (operator_name)] @name)))
  ]) @declaration
(declaration
  declarator: [
    (operator_cast) @name
    (function_declarator declarator: [(destructor_name) (operator_name) (qualified_identifier)] @name)
    (_ (function_declarator declarator: [(operator_name) (qualified_identifier)] @name))
  ]) @prototype

(class_specifier name: (_) @name body: (_)) @type
[(alias_declaration name: (_) @name) (concept_definition name: (_) @name)] @type
(namespace_definition name: (_) @name) @module
(field_declaration declarator: (reference_declarator (field_identifier) @name)) @field
(declaration
  declarator: (init_declarator declarator: [(qualified_identifier) @name (reference_declarator (identifier) @name)])) @variable
