[(line_comment) (block_comment)] @comment
(attribute_item) @decorator

(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @declaration
(struct_item name: (_) @name body: (ordered_field_declaration_list) @head) @type
[
  (struct_item name: (_) @name)
  (enum_item name: (_) @name)
  (union_item name: (_) @name)
  (trait_item name: (_) @name)
  (type_item name: (_) @name)
  (associated_type name: (_) @name)
] @type
(impl_item type: (_) @name) @extension
(mod_item name: (_) @name) @module
(macro_definition name: (_) @name @head) @macro
[(const_item name: (_) @name) (static_item name: (_) @name)] @variable
(enum_variant name: (_) @name body: (ordered_field_declaration_list)? @head) @field
(field_declaration name: (_) @name) @field
