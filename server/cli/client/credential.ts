import { existsSync } from 'node:fs';
import { request } from 'node:https';
import type { NewAccess } from '@/lib/access/api';
import type { Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import { AppError, isAppError } from '@/lib/errors';
import { proxyFor } from '../../process/outbound-proxy';
import { connectWith, notSignedIn } from './connection';
import { endOnServer, signInForEntry } from './login';
import { ignoreMismatch } from './mismatch';
import { loadProxied } from './outbound';
import { digest, ENDING, isLoginFile, Saved, type Kept } from './saved';

const RENEW_WITH_MS_LEFT = 5 * 60_000;
/** kubectl does not tell its plugin that a token was refused, so the plugin asks the proxy this often. */
const CHECK_EVERY_MS = 5_000;
const CHECK_PATIENCE_MS = 3_000;

export const EXEC_VERSION = 'client.authentication.k8s.io/v1';

export interface Wanted {
  namespace: string;
  name: string;
  level: Level;
}

/** The credential that obtains a personal token: a saved login, or a token that was given for this one run. */
interface Source {
  token: string;
  isGiven?: boolean;
}

interface Options extends Omit<Wanted, 'name'> {
  server: string;
  token?: string;
  user?: string;
  configHome?: string;
}

/** kubectl's exec plugin. */
export async function credential(name: string, options: Options): Promise<void> {
  const { token: given, user, namespace, level } = options;
  const wanted = { namespace, name, level };
  // The notice would turn up in the middle of kubectl's own output.
  ignoreMismatch();
  const saved = await savedFor(options);
  const attempt = async (): Promise<Kept> =>
    tokenFor(saved, given ? { token: given, isGiven: true } : await loginFor(saved, wanted, user), wanted);
  const { token, expiresAt } = await attempt().catch(async (error: unknown) => {
    // An entry passes no token, so one that is given comes from a variable that its user may have forgotten.
    if (given && user && isAppError(error, 'Unauthenticated', 'Forbidden'))
      throw new AppError(
        error.code,
        `${error.message} PLANEDECK_TOKEN is set. Unset it to use this context as ${user}.`,
      );
    if (!isAppError(error, 'Unauthenticated') || given || !process.stdin.isTTY) throw error;
    await signInForEntry(saved, user);
    return attempt();
  });
  const expirationTimestamp = new Date(Date.parse(expiresAt) - RENEW_WITH_MS_LEFT).toISOString();
  const status = { token, expirationTimestamp };
  process.stdout.write(`${JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status })}\n`);
}

/** Where the entry says that its login is, unless the kubeconfig has been copied, or its user has signed in elsewhere. */
async function savedFor({ server, configHome, user }: Options): Promise<Saved> {
  const [named, usual] = [new Saved(server, configHome), new Saved(server)];
  if (named.folder === usual.folder || (await named.login(user))) return named;
  return existsSync(named.folder) && !(await usual.login(user)) ? named : usual;
}

async function loginFor(saved: Saved, { namespace, name }: Wanted, user?: string): Promise<Source> {
  const login = await saved.login(user);
  if (login) return login;
  const other = await saved.login();
  if (!other) throw notSignedIn(saved);
  const now = other.user ?? 'another user';
  throw new AppError(
    'Forbidden',
    `This context was added for ${user}, and you are signed in as ${now}. Run "${saved.loginCommand}" as ${user}. ` +
      `To use it as ${now}, run "planedeck kubeconfig ${namespace}/${name}".`,
  );
}

/** The kept token, or else a new one. Copies that run at once take turns, and so share one. */
async function tokenFor(saved: Saved, source: Source, wanted: Wanted): Promise<Kept> {
  const file = await fileOf(saved, source, wanted);
  const seen = await keptFor(saved, source, file);
  if (seen && (await stillWorks(saved, file, seen))) return seen;
  return saved.locked(async () => {
    const latest = await keptFor(saved, source, file);
    if (latest && latest.token !== seen?.token) return latest;
    const { kept } = await fetchAccess(saved, source, wanted).catch((error: unknown) => {
      if (!isAppError(error, 'NotFound', 'Forbidden')) throw error;
      const advice = 'If it has moved, "planedeck list" shows where. Then run "planedeck kubeconfig" again.';
      throw new AppError(error.code, `${error.message} ${advice}`);
    });
    return kept;
  }, digest(file));
}

/** Gets personal access, and keeps it for the plugin. */
export async function fetchAccess(
  saved: Saved,
  source: Source,
  wanted: Wanted,
): Promise<{ access: NewAccess; kept: Kept }> {
  const { call } = connectWith(saved, source);
  const access = await call(`POST ${CP}/{name}/access`, { params: wanted, body: { level: wanted.level } });
  const { id, token, user, expiresAt, cluster } = access;
  const params = { namespace: wanted.namespace, name: wanted.name, id };
  const kept = { params, token, user, expiresAt, cluster, checkedAt: Date.now(), source: digest(source.token) };
  const isSignedIn = await saved.locked(async () => {
    const logins = (await saved.all()).filter(({ file }) => isLoginFile(file));
    const goesOn = source.isGiven || logins.some((login) => login.token === source.token || login.user === user);
    if (goesOn) await saved.keep(await fileOf(saved, source, wanted), kept);
    else await saved.write(`${ENDING}${digest(token)}.json`, kept);
    return goesOn;
  });
  if (isSignedIn) return { access, kept };
  // The login ended while the token was on its way, so `logout` could not have known of it.
  await endOnServer(saved);
  throw notSignedIn(saved);
}

/** Each credential has its own file, so that two users' commands do not keep replacing each other's token. */
async function fileOf(saved: Saved, { token }: Source, { namespace, name, level }: Wanted): Promise<string> {
  const owner = (await saved.login())?.token === token ? [] : [digest(token)];
  return `${[namespace, name, level, ...owner].map(encodeURIComponent).join('+')}.json`;
}

async function keptFor(saved: Saved, { token }: Source, file: string): Promise<Kept | undefined> {
  const kept = await saved.read<Kept>(file);
  return kept?.source === digest(token) && Date.parse(kept.expiresAt) - Date.now() >= RENEW_WITH_MS_LEFT
    ? kept
    : undefined;
}

async function stillWorks(saved: Saved, file: string, kept: Kept): Promise<boolean> {
  if (Date.now() - kept.checkedAt < CHECK_EVERY_MS) return true;
  if (await isRefused(kept)) return false;
  return saved.locked(async () => {
    // A logout or another copy may have taken it away meanwhile.
    if ((await saved.read(file))?.token !== kept.token) return false;
    await saved.write(file, { ...kept, checkedAt: Date.now() });
    return true;
  });
}

async function isRefused({ token, cluster }: Kept): Promise<boolean> {
  const authority = cluster['certificate-authority-data'];
  const tls = { ca: authority && Buffer.from(authority, 'base64').toString(), servername: cluster['tls-server-name'] };
  const url = `${cluster.server}/version`;
  // It is loaded first, so that a slow machine does not use up the server's time to answer.
  const proxied = proxyFor(url) && (await loadProxied());
  const options = { headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(CHECK_PATIENCE_MS) };
  if (proxied) {
    const answer = await proxied.fetchThroughProxy(url, { ...options, redirect: 'manual' }, tls).catch(() => undefined);
    return answer?.status === 401;
  }
  return new Promise((resolve) => {
    request(url, { ...options, ...tls }, ({ statusCode }) => resolve(statusCode === 401))
      .on('error', () => resolve(false))
      .end();
  });
}
