(comment) @comment

; Each `*` or `&` of the return type wraps the declarator once more.
(function_definition
  declarator: [
    (function_declarator declarator: (_) @name)
    (_ (function_declarator declarator: (_) @name))
    (_ (_ (function_declarator declarator: (_) @name)))
    (_ (_ (_ (function_declarator declarator: (_) @name))))
  ]) @function
; As in `TEST(name) { … }`.
(function_definition declarator: (parenthesized_declarator (identifier) @name)) @function
(declaration
  declarator: [
    (function_declarator declarator: (identifier) @name)
    (_ (function_declarator declarator: (identifier) @name))
    (pointer_declarator (_ (function_declarator declarator: (identifier) @name)))
  ]) @prototype

[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_)) (enum_specifier name: (_) @name body: (_))] @type
(type_definition
  declarator: [
    [(type_identifier) (primitive_type)] @name
    (_ declarator: (type_identifier) @name)
    (_ declarator: (_ declarator: (type_identifier) @name))
    (function_declarator declarator: (parenthesized_declarator (_ declarator: (type_identifier) @name)))
    (pointer_declarator (function_declarator declarator: (parenthesized_declarator (_ declarator: (type_identifier) @name))))
  ]) @type
(enumerator name: (_) @name) @field
(field_declaration
  declarator: [
    (field_identifier) @name
    (pointer_declarator declarator: [(field_identifier) @name (_ declarator: (field_identifier) @name)])
    (array_declarator declarator: [(field_identifier) @name (_ declarator: (field_identifier) @name)])
    (function_declarator declarator: (parenthesized_declarator (_ declarator: (field_identifier) @name)))
    (pointer_declarator (function_declarator declarator: (parenthesized_declarator (_ declarator: (field_identifier) @name))))
  ]) @field

(preproc_function_def name: (_) @name parameters: (_) @head) @macro
; Include guards are left out.
((preproc_def name: (_) @name) @variable (#not-match? @variable "_(H|HH|HPP|INCLUDED)_*\\s*$"))
(declaration
  declarator: [
    (identifier) @name
    (_ declarator: (identifier) @name)
    (_ declarator: (_ declarator: (identifier) @name))
    (init_declarator declarator: (_ declarator: (_ declarator: (identifier) @name)))
    (function_declarator declarator: (parenthesized_declarator (_ declarator: (identifier) @name)))
  ]) @variable
