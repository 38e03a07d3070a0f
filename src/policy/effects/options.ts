// Splits a program's arguments into options and operands, as getopt does.

export interface ParsedArguments {
  operands: string[];
  /** Whether one of these options, given as in `"-f --force"`, is present. A long option may be abbreviated. */
  has(names: string): boolean;
  /** The values that were given to these options, in order. */
  values(names: string): string[];
  /** The last of `values`. */
  value(names: string): string | undefined;
}

export interface OptionSyntax {
  /** The options that take a value, as in `"-t --target-directory"`. */
  valued?: string;
  /** The short options whose value is optional and must be attached, like sed's `-i.bak`. */
  attached?: string;
  /** The first operand ends the options, as for a program that runs another. */
  stopsAtOperand?: boolean;
}

const lists = (names: string | undefined, name: string): boolean => ` ${names ?? ""} `.includes(` ${name} `);

export function parseOptions(args: string[], syntax: OptionSyntax = {}): ParsedArguments {
  const options: { name: string; value?: string }[] = [];
  let operands: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as string;
    const isOption = arg.startsWith("-") && arg !== "-";
    if (arg === "--" || (!isOption && syntax.stopsAtOperand)) {
      operands = operands.concat(args.slice(isOption ? at + 1 : at));
      break;
    }
    if (!isOption) operands.push(arg);
    else if (arg.startsWith("--") || lists(syntax.valued, arg)) {
      const [, name = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
      options.push({ name, value: value ?? (lists(syntax.valued, name) ? args[++at] : undefined) });
    } else {
      for (let letter = 1; letter < arg.length; letter++) {
        const [name, rest] = [`-${arg[letter]}`, arg.slice(letter + 1)];
        const value = lists(syntax.valued, name) ? rest || args[++at] : lists(syntax.attached, name) ? rest : undefined;
        options.push({ name, value });
        if (value !== undefined) break;
      }
    }
  }
  const values = (names: string): string[] =>
    options.flatMap(({ name, value }) => (lists(names, name) && value !== undefined ? [value] : []));
  return {
    operands,
    has: (names) =>
      options.some(({ name }) => lists(names, name) || (name.length > 3 && ` ${names}`.includes(` ${name}`))),
    values,
    value: (names) => values(names).at(-1),
  };
}
