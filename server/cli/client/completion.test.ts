import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterAll, describe, expect, test } from 'vitest';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { COMMAND_MAKERS } from '../commands';
import { completionScript } from './completion';

const program = new Command('planedeck');
for (const command of COMMAND_MAKERS.flatMap((make) => make())) program.addCommand(command);
const directory = scratchDirectory();
afterAll(() => removeDirectory(directory));

/** Each is given its script and a line, and prints what it would offer at the line's end. */
const SHELLS = {
  bash: [
    '-c',
    'set -u; . "$1"; COMP_LINE=$2 COMP_POINT=${#2}; $(complete -p planedeck | sed "s/.*-F //; s/ .*//"); printf "%s\\n" "${COMPREPLY[@]-}"',
    'bash',
  ],
  fish: [
    '--no-config',
    '-c',
    'source $argv[1]; complete -C $argv[2] | string replace -r "\\t.*" "" | string replace -r "^--.*=" ""; true',
  ],
  // zsh completes only on a terminal. There Tab inserts every offer, and Ctrl-T prints the line as it then stands.
  zsh: [
    '-fc',
    `zmodload zsh/zpty; zpty z zsh -fi
    zpty -w z "autoload compinit; compinit -uD; source $1; all() { compstate[insert]=all }; comppostfuncs=(all)"
    zpty -w z 'show() { print -r "BE""GIN\${BUFFER}E""ND" }; zle -N show; bindkey "^T" show; PS1=REA""DY'
    zpty -r z text '*READY*'; zpty -wn z "$2"$'\\t\\C-t'; zpty -r z text '*BEGIN*END*'; zpty -d z
    line=\${\${text##*BEGIN}%%END*}; print -l -- \${\${\${=line#"\${2% *}"}%=}#*=}`,
    'zsh',
  ],
};

describe.each(Object.keys(SHELLS))('in %s', (shell: keyof typeof SHELLS) => {
  const script = join(directory, `.${shell}`);
  writeFileSync(script, `${completionScript(program, shell)}\n`);
  const offers = (line) => {
    const options = { cwd: directory, encoding: 'utf8', timeout: 60_000 } as const;
    const lines = execFileSync(shell, [...SHELLS[shell], script, `planedeck ${line}`], options).split('\n');
    return [...new Set(lines.filter(Boolean))].sort();
  };
  const whereInstalled = test.skipIf(spawnSync(shell, ['--version']).error);

  whereInstalled(`every command is offered (needs ${shell})`, () => {
    expect(offers('')).toEqual(program.commands.map((command) => command.name()).sort());
  });

  whereInstalled.each([
    ['whoa', ['whoami']],
    ['migrate ro', ['rollback']],
    ['migrate plan --manif', ['--manifests']],
    ['create dev --expi', ['--expires-in']],
    ['create dev --deletion-policy ', ['Destroy', 'Retain']],
    ['add-member maps ada --role=o', ['owner']],
    ['list -o ', ['json']],
    ['completion z', ['zsh']],
    ['api --server http://a:1 PA', ['PATCH']],
    ['api -o json GET /tena', ['/tenants', '/tenants/']],
  ])(`"%s" is completed (needs ${shell})`, (line, expected) => expect(offers(line)).toEqual(expected));
});
