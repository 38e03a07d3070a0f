// Valid code that a parser could take for broken: new syntax, dialects and macros.
import { expect, test } from "bun:test";
import { newSyntaxErrors } from "../../src/code/syntax/check.ts";

const inMain = (code) => `fn main() {\n    ${code}\n}\n`;
const inClass = (code) => `class A {\n    ${code}\n}\n`;
const inFunction = (code) => `void f(void) {\n  ${code}\n}\n`;

const VALID = {
  "a.ts": [
    'export type * from "x";\nimport defer * as y from "y";\nimport z from "z" with { type: "json" };',
    "await using a = b satisfies C;\nclass D<const T, in out U> { @e accessor f = <T>g; }",
    "#!/usr/bin/env bun\nfunction f(a: 1): 1;\nfunction f(a) { return a; }",
  ],
  "a.d.ts": ["export const a: number;\nexport function f(): void;\nexport class B { m(): void }"],
  "a.js": [
    "@tag class A { @state b = <p>{1}</p>; }",
    "// @flow\nfunction f(a: number) {}",
    "if (!a) return;\nwith (b) {}",
  ],
  "a.py": [
    "type Pair[T] = tuple[T, T]\ndef f[T](a: T): ...",
    "class A[T = int]: ...",
    'a = f"{b["c"]}"',
    'a = f"{\n    b\n}"',
    'a = t"{b}"',
    "try:\n    pass\nexcept A, B:\n    pass",
    "match a:\n    case [1, *rest]:\n        pass",
    "# -*- coding: latin-1 -*-\na = 'é'\nawait b",
  ],
  "a.sh": [
    "shopt -s extglob\ncase $a in @(x|y)) ;;& esac",
    "#!/bin/zsh\nfor a (1 2) print ${(U)a}",
    "cat <<'E'\n(((\nE",
  ],
  "a.go": [
    "package a\ntype S[T any] = []T\nfunc f() { for i := range 3 { _ = i } }",
    "package a\nvar p = new(1 + 2)\nvar q = new(f(x))",
  ],
  "a.rs": [
    'unsafe extern "C" {\n    pub safe fn f();\n    pub safe static A: u8;\n}',
    "#[unsafe(no_mangle)]\nfn f<'a>() -> impl Sized + use<'a> {}",
    inMain('let a = &raw const b; let c = c"d"; let e = async || 1; let raw = &raw;'),
    inMain("if let Some(a) = b && c { try!(d()); } let Some(e) = f else { return };"),
    inMain("let S { #[cfg(a)] b, .. } = c; match d { ..0 => 1, 1.. => 2 };"),
    "macro_rules! m { ($a:expr) => { ~ $a }; }\nfn f() where (): Sized { str![[1]]; }",
    "#!/usr/bin/env cargo\nfn f(_: impl AsyncFn()) {}",
  ],
  "a.java": [
    inClass("int f(Object o) { return switch (o) { case P(int x, _) when x > 0 -> 1; case null, default -> 0; }; }"),
    inClass("boolean f(Object o) { return o instanceof B.P(int x); }"),
    inClass("A(int a) { if (a < 0) throw new E(); super(a); }"),
    inClass("void f(String @Nullable ... a) {}"),
    inClass("int f(Object o) { return switch (o) { case B _, C _ -> 1; case final D d -> 2; }; }"),
    'import module java.base;\nvoid main() { IO.println("""\n  a"""); }',
  ],
  "a.cs": [
    'namespace N;\nfile record R(int A) { public required int[] B { get; init; } = [1, .. c]; string d = $$"""{{A}}"""; }',
    inClass("void f<T>(params ReadOnlySpan<T> a, scoped ref readonly int b) where T : allows ref struct { c?.d = 1; }"),
    "static class E {\n    extension(string s) {\n        public bool Empty => s.Length == 0;\n    }\n}",
    inClass("void f() {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n }"),
    inClass("bool f(int[] a) => a is [1, .. var rest] && nameof(List<>) is not null;"),
    inClass("public void operator +=(int a) {} public partial A(); int P { get => field; }"),
    "#:package Humanizer@2\nvar async = 1; Console.WriteLine(async);",
    inClass("unsafe void f(byte* p) { *(int*)(p + 1) = 2; }"),
  ],
  "a.php": [
    "<?php\nenum E: string { case A = 'a'; const string B = 'b'; }\nreadonly class C { public private(set) int $d { get => 1; } }",
    "<?php\n$a = new B()->c() |> strlen(...);",
    "<?php\n$a = clone($b, ['c' => 1]); (void) f();",
    "<?php\nclass A { public function __construct(final public private(set) (B&C)|null $a = new D) {} }",
    "<ul><?php foreach ($a as $b): ?><li><?= $b ?></li><?php endforeach ?></ul>",
  ],
  "a.blade.php": ["@if ($a)\n  {{ $b }}\n@endif"],
  "a.rb": [
    "def f(*, **, &) = g(*, **, &)\ncase a\nin {b:, c: [Integer => d, *]} then {b:}\nend",
    "a = <<~E\n  end\nE\nb.\n  end",
  ],
  "a.lua": ["local a <const> = 1 // 2\ngoto done\n::done::", "#!/usr/bin/lua\nlocal a = 0x1ULL"],
  "a.ex": ['defmodule A do\n  def f(%{a: a}), do: ~HTML"""\n  end\n  """\n  def g, do: 1..9//2\nend'],
  "a.c": [
    "API(int) f(void) NOTHROW;\nstatic __init int g(struct a __user *b) { return 0; }",
    inFunction(
      'list_for_each(a, b)\n    g(a);\n  printf("%" PRIu64, va_arg(c, struct d *));\n  BEGIN\n  LOCK(a)\n  END',
    ),
    "#ifdef A\nint f(int a) {\n#else\nint f(void) {\n#endif\n  return 0;\n}\n#if 0\nit's ((\n#endif\n#error don't",
    inFunction("struct p a = {\n    g(1)\n  };\n  b = (struct p){\n    .c = 1\n  };\n  enum {\n    D = 1\n  };"),
  ],
  "a.hpp": [
    'class EXPORT A {\n  Q_OBJECT\n public slots:\n  A() = default;\n  bool operator<(A) = delete;\n  int b = 1\'000;\n  auto c = R"x(")x";\n};',
    "export module a;\nimport std;\ntemplate <class T> concept C = requires(T a) {\n  { a.f() } -> D;\n};",
  ],
  "a.h": ["@interface A : B\n- (void)f:(int)a;\n@end"],
  "tsconfig.build.json": ['{/* c */ "x": 1,}'],
  ".vscode/mcp.json": ['// c\n{"x": [1,]}'],
  "a.json": ["", "\ufeff{}"],
  "a.yaml": [
    "k: !Tag v\n---\nk: &a {b: 2}\nl:\n  <<: *a",
    "{{- if .Values.a }}\nb: {{ .c }}\n{{- end }}",
    "a: {{ b }}/c",
  ],
  "a.toml": ["a = 9223372036854775807\nb = 1979-05-27T07:32:00Z\nc = inf"],
};

test.each(Object.entries(VALID))("valid in %s", async (name, texts) => {
  const warned = [];
  for (const text of texts) warned.push(...(await newSyntaxErrors(`/project/${name}`, undefined, `${text}\n`)));
  expect(warned).toEqual([]);
});
