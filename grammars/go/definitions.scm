(comment) @comment

(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name) @function
(method_elem name: (_) @name) @declaration
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @type

(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @name) @field)))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @name) @field)))
(var_spec name: (identifier) @name value: (expression_list (func_literal body: (_) @body))) @function
[(const_spec (identifier) @name) (var_spec (identifier) @name)] @variable
