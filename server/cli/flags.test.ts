import { afterEach, expect, test, vi } from 'vitest';
import { commandsByName } from '@/scripts/manual/cli-reference';
import { migrateCommand } from './migrate';
import { sandboxCommand } from './sandbox';
import { serveCommand } from './serve';

afterEach(() => vi.unstubAllEnvs());

/** What the action would be given. */
function parse(...args) {
  const root = { serve: serveCommand, sandbox: sandboxCommand, migrate: migrateCommand }[args.shift()]();
  const command = root.commands.length > 0 ? root.commands.find((each) => each.name() === args[0]) : root;
  command
    .exitOverride()
    .configureOutput({ writeErr: () => undefined })
    .action(() => undefined);
  root.parse(args, { from: 'user' });
  return command.opts();
}

test.each([
  'serve --host',
  'sandbox --data-dir',
  'migrate run --mapping',
  'migrate plan --manifests',
  'migrate rollback --id',
  'migrate rollback --backup',
])('%s refuses an empty value', (line) => expect(() => parse(...line.split(' '), '')).toThrow('must not be empty'));

test.each([
  ['migrate run --default-namespace Team_A', /--default-namespace.*It contains "T"/],
  ['migrate run --operator-image a;b', /--operator-image.*It must be an image, such as/],
  ['migrate plan --naming other', /--naming.*qualified/],
  ['serve --system-group a.example,B.example', /--system-group.*contains "B"/],
])('%s is refused by name', (line, message) => expect(() => parse(...line.split(' '))).toThrow(message));

test('a repeatable flag also takes a list, and wins over its variable', () => {
  vi.stubEnv('PLANEDECK_SYSTEM_GROUP', 'a.example, b.example');
  expect(parse('serve').systemGroup).toEqual(['a.example', 'b.example']);
  const { systemGroup } = parse('serve', '--system-group', 'c.example,d.example', '--system-group', 'e.example');
  expect(systemGroup).toEqual(['c.example', 'd.example', 'e.example']);
  expect(parse('migrate', 'run', '--acknowledge', 'A, B', '--acknowledge', 'C').acknowledge).toEqual(['A', 'B', 'C']);
});

test.each([
  ['true', true],
  ['false', undefined],
  ['False\r', undefined],
  [' ', undefined],
])('PLANEDECK_YES=%j', (value, expected) => {
  vi.stubEnv('PLANEDECK_YES', value);
  expect(parse('migrate', 'run').yes).toBe(expected);
});

test('every command takes -o json', () => {
  const takesIt = (command) =>
    command.options.some(({ short, argChoices }) => short === '-o' && argChoices.includes('json'));
  expect([...commandsByName()].flatMap(([name, command]) => (takesIt(command) ? [] : name))).toEqual([]);
});
