import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { digest, LOGIN_FILE, Saved } from '@/server/cli/client/saved';
import { median, ms, report } from './fleet/measure';

/*
 * How long kubectl waits for its credential plugin when that has a token and asks no server. Name the `planedeck.js` of
 * other builds as arguments to compare them. They take turns, so that a busy machine slows all alike.
 */

const RUNS = 100;
const SERVER = 'http://127.0.0.1:1';
const home = mkdtempSync(join(tmpdir(), 'planedeck-bench-'));
const saved = new Saved(SERVER, home);
mkdirSync(saved.folder, { recursive: true });
const later = Date.now() + 3_600_000;
await saved.write(LOGIN_FILE, { token: 'login' });
await saved.write('team+dev+view.json', {
  token: 'kept',
  source: digest('login'),
  params: { namespace: 'team', name: 'dev', id: 'id' },
  cluster: { server: SERVER },
  expiresAt: new Date(later).toISOString(),
  checkedAt: later,
});

const plugin = ['credential', 'dev', '--namespace=team', '--level=view', `--server=${SERVER}`];
const programs = ['dist/planedeck.js', ...process.argv.slice(2)];
const cases = [['--eval', '0'], ...programs.map((program) => [program, ...plugin])].map((args) => ({
  args,
  times: [] as number[],
}));
const env = { XDG_CONFIG_HOME: home, NODE_ENV: 'production' } as const;
for (let run = 0; run < RUNS; run++)
  for (const { args, times } of cases) {
    const began = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr);
    times.push(performance.now() - began);
  }
for (const { args, times } of cases)
  report(`node ${args[0]}`, `median ${ms(median(times))}, least ${ms(Math.min(...times))}`);
rmSync(home, { recursive: true });
