(call_expression
  function: [
    (non_null_expression [(identifier) @call (member_expression property: (_) @call)])
    ; The grammar reads `await f<T>()` as `(await f)<T>()`.
    (await_expression [(identifier) @call (member_expression property: (_) @call)])
  ])
