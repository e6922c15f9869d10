import { Help, type Command, type Option } from 'commander';
import { COMMAND_MAKERS } from '@/server/cli/commands';
import { anchorOf, generatedFrom, table } from './markdown';

/** Every command that can be run, by what one types: `planedeck migrate plan`. */
export function commandsByName(): Map<string, Command> {
  const leaves = (above: string, command: Command): [string, Command][] => {
    const name = `${above} ${command.name()}`;
    return command.commands.length > 0 ? command.commands.flatMap((each) => leaves(name, each)) : [[name, command]];
  };
  return new Map(COMMAND_MAKERS.flatMap((make) => make()).flatMap((command) => leaves('planedeck', command)));
}

export function cliReference(): string {
  const commands = [...commandsByName()];
  return [
    generatedFrom('server/cli'),
    '# CLI',
    '[Configuration](configuration.md) explains variables, lists and kubeconfigs. The commands from `login` onwards talk ' +
      'to a Planedeck and not to Kubernetes, and have [exit statuses](client.md#exit-statuses) for scripts. ' +
      'They are [the client](client.md), which every dashboard serves.',
    table(
      ['Command', 'What it does'],
      commands.map(([name, command]) => [`[${name}](#${anchorOf(name)})`, sentence(command.description())]),
    ),
    ...commands.flatMap(([name, command]) => sectionOf(name, command)),
  ].join('\n\n');
}

function sectionOf(name: string, command: Command): string[] {
  const described = command.registeredArguments.filter(({ description }) => description);
  return [
    `## ${name}`,
    `${sentence(command.description())}.`,
    `\`\`\`text\n${name} ${command.usage()}\n\`\`\``,
    described.map((argument) => `- \`${argument.name()}\`: ${escaped(argument.description)}`).join('\n'),
    table(['Flag', 'Meaning', 'Variable'], command.options.map(rowOf)),
  ];
}

function rowOf(option: Option): string[] {
  // The words of --help, with the choices and the default. The variable has a column of its own.
  const meaning = new Help().optionDescription(Object.assign(Object.create(option) as Option, { envVar: undefined }));
  return [
    `\`${option.flags}\``,
    sentence(meaning) + (option.mandatory ? '. Required' : ''),
    option.envVar ? `\`${option.envVar}\`` : '',
  ];
}

const escaped = (text: string): string => text.replace(/[<*$]/g, '\\$&');
const sentence = (text: string): string => escaped(text.charAt(0).toUpperCase() + text.slice(1));
