import { spawn } from 'node:child_process';
import { generateKeyPairSync, privateDecrypt } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { AppError, messageOf } from '@/lib/errors';
import { withQuery } from '@/lib/paths';
import { LOGIN_PREFIX } from '@/lib/sign-in/cli';
import { listen } from '../../http/listen';
import { note, print, printResult, say } from '../output';
import { connectWith, NO_TOKEN, type Connection, type ServerOptions } from './connection';
import { exchangeJobToken, type PipelineName } from './pipeline-login';
import {
  currentServer,
  ENDING,
  furtherLoginFile,
  hasExpired,
  isKept,
  isLoginFile,
  LOGIN_FILE,
  Saved,
  savedLogins,
  savedServers,
  setCurrentServer,
  type NamedLogin,
} from './saved';
import { announce, holderOf, nameForLogin, takesTokenVariable } from './servers';

const PATIENCE_MS = 5 * 60_000;
const ENDING_PATIENCE_MS = 15_000;

interface LoginOptions {
  /** The origin that the argument stands for. */
  server: string;
  saveAs?: string;
  token?: string;
  pipeline?: PipelineName;
  output?: 'json';
}

export async function login(_given: string, { server, token, pipeline, saveAs, output }: LoginOptions): Promise<void> {
  const holder = saveAs && holderOf(await savedLogins(), server, saveAs);
  if (holder)
    throw new AppError(
      'Conflict',
      `${saveAs} is the name of your login to ${holder}. Choose another, or run "planedeck logout --server ${saveAs}" first.`,
    );
  const saved = new Saved(server);
  const job = pipeline && (await exchangeJobToken(withoutLogin(saved), server, pipeline));
  const checked = await signIn(saved, job?.token ?? (token === '-' ? (await text(process.stdin)).trim() : token));
  const asPipeline = pipeline && `${pipeline.tenant}/${pipeline.name}`;
  await saveLogin(saved, { ...checked, pipeline: asPipeline }, { replacesOthers: true, chosen: saveAs });
  await setCurrentServer(server);
  const who = job ? `the pipeline ${asPipeline}, until ${job.expiresAt}` : checked.user;
  print(output, { server, user: checked.user, expiresAt: job?.expiresAt }, `Signed in to ${server} as ${who}.`);
  await announce(server);
  await noteOverrides(server, checked.token);
}

/** These variables win over a saved login, so the next command would act elsewhere, or as someone else. */
export async function noteOverrides(server: string, token: string): Promise<void> {
  const [usedServer, usedToken] = [process.env.PLANEDECK_SERVER?.trim(), process.env.PLANEDECK_TOKEN?.trim()];
  if (!(await takesTokenVariable(server))) note(`Commands go to ${usedServer} until you unset PLANEDECK_SERVER.`);
  if (usedToken && usedToken !== token) note('Commands do not use this login until you unset PLANEDECK_TOKEN.');
}

/** For kubectl's plugin. An entry that names no user follows the saved login, whoever that is. */
export async function signInForEntry(saved: Saved, user: string | undefined): Promise<void> {
  await saveLogin(saved, await signIn(saved), { replacesOthers: user === undefined });
}

/** Checks the token, or without one signs in through the browser. */
async function signIn(saved: Saved, given?: string): Promise<NamedLogin> {
  const token = given ?? (await throughBrowser(saved));
  const { user, named } = await connectWith(saved, { token, isGiven: true }).call('GET /session', {});
  return { token, user, claimed: named?.name };
}

/**
 * Saves a login in place of its user's last one. Another user's saved login stays the usual one, unless `replacesOthers`
 * ends it with its tokens. Resolves to whether the new login is the usual one.
 */
export async function saveLogin(
  saved: Saved,
  given: NamedLogin,
  { replacesOthers = false, chosen }: { replacesOthers?: boolean; chosen?: string } = {},
): Promise<boolean> {
  const { remark, ...naming } = nameForLogin(await savedLogins(saved.configHome), saved.server, {
    claimed: given.claimed,
    chosen,
  });
  const next = { ...given, ...naming };
  const isUsual = await saved.locked(async () => {
    const usual = await saved.login();
    const isSame = usual?.user === next.user || usual?.token === next.token;
    const target = !usual || isSame || replacesOthers ? LOGIN_FILE : furtherLoginFile(next.user);
    const all = await saved.all();
    const logins = all.filter(({ file }) => isLoginFile(file));
    const replaced = logins.filter(({ file, user }) => file === target || user === next.user);
    if (target === LOGIN_FILE && usual && !isSame) {
      const staying = [next, ...logins.filter((each) => !replaced.includes(each))].map(({ user }) => user);
      for (const each of all) if (isKept(each) && !staying.includes(each.user)) await saved.markEnding(each);
    }
    for (const each of replaced) if (each.token !== next.token) await saved.markEnding(each);
    await saved.write(target, next);
    for (const each of all) if (each.token === next.token && each.file !== target) await saved.remove(each.file);
    return target === LOGIN_FILE;
  });
  if (isUsual && remark) note(remark);
  const failure = await endOnServer(saved);
  if (failure) note(`An earlier login was not ended on the server. "planedeck logout" tries again. ${failure}`);
  return isUsual;
}

/** Adds its user's name to a login that an earlier release saved. */
export function nameLogin(saved: Saved, named: NamedLogin): Promise<void> {
  return saved.locked(async () => {
    const usual = await saved.login();
    if (usual?.token === named.token && usual.user !== named.user)
      await saved.write(LOGIN_FILE, { ...usual, ...named });
  });
}

export async function logout({ server: given }: ServerOptions): Promise<void> {
  const named = given ?? (await currentServer());
  const servers = named ? [named] : await savedServers();
  if (servers.length === 0)
    throw new AppError('Unauthenticated', `You are not signed in, or need to pass --server. ${LOOK_ELSEWHERE}`);
  if (named) await announce(named);
  for (const server of servers) await signOut(new Saved(server));
  const stillSignedIn = await savedServers();
  printResult({ servers, stillSignedIn });
  for (const other of stillSignedIn)
    note(`You are still signed in to ${other}. To end that, run "planedeck logout --server ${other}".`);
  // No other login becomes the current one by itself, or the next command could reach production unasked.
  if (named === (await currentServer()) && (await savedLogins()).length > 0)
    note('To make another login the current one, run "planedeck use NAME".');
}

const LOOK_ELSEWHERE = 'If you signed in with another HOME or XDG_CONFIG_HOME, run this command with the same value.';

async function signOut(saved: Saved): Promise<void> {
  const { server, folder } = saved;
  const found = await saved.locked(async () => {
    const all = await saved.all();
    for (const each of all) await saved.markEnding(each);
    return all;
  });
  if (found.length === 0) return say(`No login to ${server} is saved in ${saved.configHome}. ${LOOK_ELSEWHERE}`);
  const failure = await endOnServer(saved);
  if (failure)
    throw new AppError(
      'Unavailable',
      `This machine no longer uses your login, but its tokens may still work. ${failure} ` +
        `Run "planedeck logout --server ${server}" again. If that server is gone for good, delete ${folder}.`,
    );
  say(`Signed out of ${server}.`);
}

/**
 * Asks the server to end the marked logins and tokens, then forgets them. A token is revoked by presenting it, which
 * works after its login has expired. Resolves to why something is left, if anything is.
 */
export async function endOnServer(saved: Saved): Promise<string | undefined> {
  let failure: string | undefined;
  for (const each of (await saved.all()).filter(({ file }) => file.startsWith(ENDING))) {
    const { token, file } = each;
    const signal = AbortSignal.timeout(ENDING_PATIENCE_MS);
    try {
      if (isKept(each) && !hasExpired(each))
        await withoutLogin(saved).send('POST /revocations', { body: { token } }, signal);
      // Any other login is a Kubernetes token, which is not Planedeck's to end.
      if (token.startsWith(LOGIN_PREFIX)) await connectWith(saved, { token }).send('DELETE /session', {}, signal);
      await saved.locked(() => saved.remove(file));
    } catch (error) {
      failure = signal.aborted ? `${saved.server} does not answer.` : messageOf(error);
      if (signal.aborted) break;
    }
  }
  return failure;
}

/** For the calls that need no credential. */
const withoutLogin = (saved: Saved): Connection => connectWith(saved, { token: NO_TOKEN, isGiven: true });

async function throughBrowser(saved: Saved): Promise<string> {
  const { server } = saved;
  // So that a wrong URL is reported here, and not as a wait that never ends.
  await withoutLogin(saved).call('GET /sign-in', {});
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
