import { createSiteServer } from '@/server/http/server';
import { expect, vi } from 'vitest';
import { startApp } from '@/server/app/app';
import { configOf, serveCommand } from '@/server/cli/serve';
import { listen } from '@/server/http/listen';
import { loadClients } from '@/server/kube/clients';
import { waitUntil } from '@/server/process/timing';
import { noteWrites, unrecorded } from './writes';

/** What Planedecks in this process have logged. Only errors reach the terminal. */
export const logged = { text: '' };

function collectLog() {
  if (vi.isMockFunction(process.stderr.write)) return;
  const write = process.stderr.write.bind(process.stderr);
  vi.spyOn(process.stderr, 'write').mockImplementation((line, ...rest) => {
    if (!/^\S+Z (info|warn) /.test(String(line))) return write(line, ...rest);
    logged.text += line;
    return true;
  });
}

/**
 * Runs the API and the loops in this process, with the flags of `serve`. There are no pages.
 * Stopping it fails if a user's write has left no activity.
 */
export async function startInProcess(kubeconfig: string, args: string[] = [], extend = undefined) {
  collectLog();
  const options = serveCommand()
    .action(() => undefined)
    .exitOverride()
    .parse(['--kubeconfig', kubeconfig, ...args], { from: 'user' })
    .opts();
  const config = configOf(options);
  const { clients, writes } = noteWrites(loadClients(options));
  const app = startApp(config, clients, extend);
  const site = app.site();
  const server = createSiteServer(() => site);
  const url = `http://${config.host}:${await listen(server, config.host, 0)}`;
  const webhook = config.webhook && (await app.serveWebhook(config.webhook));
  await waitUntil('the fleet to load', () => app.manager.watches.hasStarted);

  let stopped;
  async function stop() {
    server.close().closeAllConnections();
    await Promise.all([app.manager.stop(), webhook?.close()]);
    expect(unrecorded(writes, logged.text), 'writes that left no activity').toEqual([]);
  }
  return { ...app, url, webhookPort: webhook?.port, stop: () => (stopped ??= stop()) };
}
