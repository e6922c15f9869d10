import { request } from 'node:https';
import type { NewAccess } from '@/lib/access/api';
import type { Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import { AppError, isAppError } from '@/lib/errors';
import { say } from '../output';
import { connectToPlanedeck } from './connection';
import { logIn } from './login';
import { accessFile, load, save, type Kept } from './saved';

const RENEW_WITH_MS_LEFT = 5 * 60_000;
/** kubectl does not tell its plugin that a token was refused, so the plugin asks the proxy this often. */
const CHECK_EVERY_MS = 5_000;
const CHECK_PATIENCE_MS = 3_000;

export interface Wanted {
  server: string;
  namespace: string;
  name: string;
  level: Level;
}

const fileOf = ({ server, namespace, name, level }: Wanted): string => accessFile(server, namespace, name, level);

/** Gets personal access, and keeps it for the plugin. */
export async function fetchAccess(wanted: Wanted, token?: string): Promise<NewAccess> {
  const { call } = await connectToPlanedeck({ server: wanted.server, token });
  const access = await call(`POST ${CP}/{name}/access`, { params: wanted, body: { level: wanted.level } });
  await save(fileOf(wanted), {
    params: { namespace: wanted.namespace, name: wanted.name, id: access.id },
    token: access.token,
    expiresAt: access.expiresAt,
    cluster: access.cluster,
    checkedAt: Date.now(),
  });
  return access;
}

/** kubectl's exec plugin. */
export async function credential(
  name: string,
  { token: given, ...options }: Omit<Wanted, 'name'> & { token?: string },
): Promise<void> {
  const wanted = { ...options, name };
  const renew = (): Promise<NewAccess> =>
    fetchAccess(wanted, given).catch(async (error: unknown) => {
      if (isAppError(error, 'NotFound', 'Forbidden'))
        throw new AppError(
          error.code,
          `${error.message} If it has moved, "planedeck list" shows where. Then run "planedeck kubeconfig" again.`,
        );
      if (!isAppError(error, 'Unauthenticated') || given || !process.stdin.isTTY) throw error;
      await logIn(wanted.server);
      return fetchAccess(wanted);
    });
  const { token, expiresAt } = (await usable(fileOf(wanted))) ?? (await renew());
  const expirationTimestamp = new Date(Date.parse(expiresAt) - RENEW_WITH_MS_LEFT).toISOString();
  say(JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status: { token, expirationTimestamp } }));
}

export const EXEC_VERSION = 'client.authentication.k8s.io/v1';

async function usable(file: string): Promise<Kept | undefined> {
  const kept = await load<Kept>(file);
  if (!kept || Date.parse(kept.expiresAt) - Date.now() < RENEW_WITH_MS_LEFT) return undefined;
  if (Date.now() - kept.checkedAt < CHECK_EVERY_MS) return kept;
  if (await isRefused(kept)) return undefined;
  await save(file, { ...kept, checkedAt: Date.now() });
  return kept;
}

function isRefused({ token, cluster }: Kept): Promise<boolean> {
  const authority = cluster['certificate-authority-data'];
  const options = {
    headers: { Authorization: `Bearer ${token}` },
    ca: authority && Buffer.from(authority, 'base64'),
    servername: cluster['tls-server-name'],
    signal: AbortSignal.timeout(CHECK_PATIENCE_MS),
  };
  return new Promise((resolve) => {
    request(`${cluster.server}/version`, options, ({ statusCode }) => resolve(statusCode === 401))
      .on('error', () => resolve(false))
      .end();
  });
}
