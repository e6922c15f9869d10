import type { Argument, Command, Option } from 'commander';
import { splitRoute } from '@/lib/contract/call';
import { shellWord } from '@/lib/text';
import { print } from '../output';
import { CALLS } from './api-calls';

/** A command, and the words that lead to it, such as `planedeck migrate plan`. */
type Entry = [words: string, command: Command];

export function completion(program: Command, shell: keyof typeof SCRIPTS, output?: 'json'): void {
  const script = completionScript(program, shell);
  print(output, { shell, script }, script);
}

export const completionScript = (program: Command, shell: keyof typeof SCRIPTS): string =>
  SCRIPTS[shell](entriesOf(program, program.name())).join('\n');

function entriesOf(command: Command, words: string): Entry[] {
  return [[words, command], ...command.commands.flatMap((each) => entriesOf(each, `${words} ${each.name()}`))];
}

const flagsOf = (command: Command): Option[] => command.createHelp().visibleOptions(command);
const namesOf = ({ short, long }: Option): string[] => [short, long].filter((name) => name !== undefined);

/** What can be offered for a value. A path of the API is offered as far as its first parameter. */
function choicesOf(command: Command, value: Argument | Option): string[] {
  if (command.name() !== 'api' || value.name() !== 'path') return value.argChoices ?? [];
  return [...new Set(CALLS.map((call) => splitRoute(call)[1].replace(/\{.*/, '')))];
}

function bash(entries: Entry[]): string[] {
  const rows = entries.flatMap(([words, command]) => {
    const flags = flagsOf(command);
    const answers: [question: string, answer: string[]][] = [
      ['commands', command.commands.map((each) => each.name())],
      ['flags', flags.flatMap(namesOf)],
      ['valued', flags.filter(({ required }) => required).flatMap(namesOf)],
      ...flags.flatMap((each) => namesOf(each).map((name): [string, string[]] => [name, choicesOf(command, each)])),
      ...command.registeredArguments.map((each, index): [string, string[]] => [`${index}`, choicesOf(command, each)]),
    ];
    return answers
      .filter(([, answer]) => answer.length > 0)
      .map(
        ([question, answer]) => `    ${shellWord(`${words}:${question}`)}) answer=${shellWord(answer.join(' '))} ;;`,
      );
  });
  return ['_planedeck_ask() {', '  answer=', '  case $1 in', ...rows, '  esac', '}', BASH_WALK];
}

/** It splits the line itself, since bash also splits at "=" and ":". It needs neither bash 4 nor bash-completion. */
const BASH_WALK = `
_planedeck() {
  local line=\${COMP_LINE:0:COMP_POINT} command=planedeck flag= position=0 current= words word answer
  read -ra words <<< "$line"
  if [[ $line != *[[:space:]] ]]; then
    current=\${words[\${#words[@]}-1]}
    unset "words[\${#words[@]}-1]"
  fi
  for word in "\${words[@]:1}"; do
    if [[ $flag ]]; then
      flag=
    elif [[ $word == -* ]]; then
      _planedeck_ask "$command:valued"
      if [[ " $answer " == *" $word "* ]]; then flag=$word; fi
    else
      _planedeck_ask "$command:commands"
      if [[ $answer ]]; then command="$command $word"; else position=$((position + 1)); fi
    fi
  done
  if [[ -z $flag && $current == --*=* ]]; then flag=\${current%%=*} current=\${current#*=}; fi

  if [[ $flag ]]; then
    _planedeck_ask "$command:$flag"
  elif [[ $current == -* ]]; then
    _planedeck_ask "$command:flags"
  else
    _planedeck_ask "$command:commands"
    [[ $answer ]] || _planedeck_ask "$command:$position"
  fi
  COMPREPLY=($(compgen -W "$answer" -- "$current"))
}
complete -o default -F _planedeck planedeck`;

function zsh(entries: Entry[]): string[] {
  const functionOf = (words: string): string => `_${words.replaceAll(' ', '_')}`;
  const escaped = (text: string): string => text.replace(/[\\[\]:]/g, '\\$&');
  const functions = entries.flatMap(([words, command]) => {
    const actionOf = (value: Argument | Option): string => {
      const choices = choicesOf(command, value);
      return `:${value.name()}:${choices.length > 0 ? `(${choices.join(' ')})` : '_files'}`;
    };
    const flags = flagsOf(command).flatMap((each) =>
      namesOf(each).map((name) => {
        const help = `[${escaped(each.description)}]`;
        return each.required ? `*${name}${name === each.long ? '=' : '+'}${help}${actionOf(each)}` : name + help;
      }),
    );
    const positions = command.registeredArguments.map((each) => (each.variadic ? '*' : '') + actionOf(each));
    const commands = command.commands.map((each) => shellWord(`${each.name()}:${each.description()}`));
    const body =
      commands.length === 0
        ? [`_arguments ${[...flags, ...positions].map(shellWord).join(' ')}`]
        : [
            `local curcontext=$curcontext state line; local -a commands=(${commands.join(' ')})`,
            `_arguments -C ${flags.map(shellWord).join(' ')} ': :->command' '*:: :->rest' && return`,
            `if [[ $state == command ]]; then _describe command commands`,
            `elif (( $+functions[${functionOf(words)}_$words[1]] )); then ${functionOf(words)}_$words[1]; fi`,
          ];
    return [`${functionOf(words)}() {`, ...body.map((line) => `  ${line}`), '}'];
  });
  // It works both as a file in fpath and when it is sourced.
  const start = 'if [[ $funcstack[1] == _planedeck ]]; then _planedeck "$@"; else compdef _planedeck planedeck; fi';
  return ['#compdef planedeck', ...functions, start];
}

function fish(entries: Entry[]): string[] {
  const quoted = (text: string): string => `'${text.replace(/[\\']/g, '\\$&')}'`;
  const lines = entries.flatMap(([words, command]) => {
    const test = command.commands.length > 0 ? '__planedeck_at' : '__planedeck_in';
    const line = (...parts: (string | undefined | false)[]): string =>
      [`complete -c planedeck -n ${quoted(`${test} ${words}`)}`, ...parts].filter(Boolean).join(' ');
    const offer = (choices: string[]): string | false => choices.length > 0 && `-f -a ${quoted(choices.join(' '))}`;
    const positions = offer(command.registeredArguments.flatMap((each) => choicesOf(command, each)));
    return [
      ...command.commands.map((each) => line(offer([each.name()]), `-d ${quoted(each.description())}`)),
      ...flagsOf(command).map((each) =>
        line(
          each.short && `-s ${each.short.slice(1)}`,
          each.long && `-l ${each.long.slice(2)}`,
          each.required && '-r',
          offer(choicesOf(command, each)),
          `-d ${quoted(each.description)}`,
        ),
      ),
      ...(positions ? [line(positions)] : []),
    ];
  });
  return [FISH_TESTS, ...lines];
}

/** Whether the words so far are exactly this command, and whether they begin with it. */
const FISH_TESTS = `function __planedeck_at
  set -l words (commandline -opc)
  set words[1] planedeck
  test "$words" = "$argv"
end
function __planedeck_in
  set -l words (commandline -opc)
  set words[1] planedeck
  string match -q -- "$argv *" "$words "
end`;

const SCRIPTS = { bash, zsh, fish };
