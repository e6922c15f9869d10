import { spawn } from 'node:child_process';
import { generateKeyPairSync, privateDecrypt } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { CP } from '@/lib/contract/call';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import { withQuery } from '@/lib/paths';
import { LOGIN_PREFIX } from '@/lib/sign-in/cli';
import { listen } from '../../http/listen';
import { note, print, say } from '../output';
import { connectToPlanedeck, serverOf, type ServerOptions } from './connection';
import { currentFile, forget, keptTokens, loginFile, save } from './saved';

const PATIENCE_MS = 5 * 60_000;

/** Checks the token, or without one signs in through the browser, and saves the login. Resolves to the user's name. */
export async function logIn(server: string, given?: string): Promise<string> {
  const token = given === '-' ? (await text(process.stdin)).trim() : (given ?? (await throughBrowser(server)));
  const { user } = await (await connectToPlanedeck({ server, token })).call('GET /session', {});
  // The saved tokens may be another user's.
  await forget(server);
  await save(loginFile(server), { token });
  return user;
}

export async function login(server: string, { token, output }: { token?: string; output?: 'json' }): Promise<void> {
  const user = await logIn(server, token);
  await save(currentFile(), { server });
  print(output, { server, user }, `Signed in to ${server} as ${user}.`);
}

export async function logout(options: ServerOptions): Promise<void> {
  const server = await serverOf(options);
  try {
    const { send } = await connectToPlanedeck({ server });
    for (const { params } of await keptTokens(server))
      await send(`DELETE ${CP}/{name}/access/{id}`, { params }).catch((error: unknown) => {
        // Either way it has ended already.
        if (!isAppError(error, 'NotFound', 'Forbidden')) throw error;
      });
    await send('DELETE /session', {});
  } catch (error) {
    note(`Not everything was ended on the server, so tokens may work until they expire. ${messageOf(error)}`);
  }
  await forget(server);
  say(`Signed out of ${server}.`);
}

async function throughBrowser(server: string): Promise<string> {
  // So that a wrong URL is reported here, and not as a wait that never ends.
  await (await connectToPlanedeck({ server, token: 'none' })).call('GET /sign-in', {});
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const listener = createServer();
  const port = await listen(listener, '127.0.0.1', 0);
  const url = withQuery(`${server}/sign-in/cli`, { cli: `${port}.${publicKey.export({ format: 'jwk' }).n}` });
  note(`Open this in a browser on this machine, or stop and pass --token:\n\n  ${url}\n`);
  if (process.stderr.isTTY) openInBrowser(url);

  return new Promise<string>((resolve, reject) => {
    setTimeout(
      () => reject(new AppError('Unauthenticated', 'Nobody signed in within five minutes.')),
      PATIENCE_MS,
    ).unref();
    listener.on('request', (request, response) => {
      try {
        const sealed = Buffer.from(new URL(request.url ?? '', server).searchParams.get('login') ?? '', 'base64url');
        const value = privateDecrypt({ key: privateKey, oaepHash: 'sha256' }, sealed).toString();
        response.writeHead(303, { Location: `${server}/sign-in/cli?done=1` }).end(() => resolve(LOGIN_PREFIX + value));
      } catch {
        response
          .writeHead(400, { 'Content-Type': 'text/plain' })
          .end('Open the link that "planedeck login" printed last.\n');
      }
    });
  }).finally(() => listener.close());
}

function openInBrowser(url: string): void {
  const program = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  // The link has been printed, so a machine without that program loses nothing.
  spawn(program, [url], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}
