import { plural } from '../numbers';
import { failing, ok, type Check, type Outcome } from './api';

export type ProbeStep = 'write' | 'read' | 'list' | 'delete';

/** What trying the snapshot store showed. */
export interface StoreReport {
  place: string;
  /** When a file was last written, read and deleted. A replica that is read-only only lists. */
  triedAt?: string;
  /** The bucket kept that file as an older version, as Object Lock does. */
  keepsVersions?: boolean;
  fault?: { step: ProbeStep; code: string };
}

/** The code for a file that was read back with other contents. */
export const ALTERED = 'Altered';

const CHECK = { id: 'snapshot-store', title: 'Snapshot store' } as const;

const STEPS: Record<ProbeStep, [verb: string, permission: string]> = {
  write: ['write to', 's3:PutObject'],
  read: ['read from', 's3:GetObject'],
  list: ['list', 's3:ListBucket'],
  delete: ['delete from', 's3:DeleteObject'],
};

const REMEDIES: [codes: RegExp, remedy: string][] = [
  [
    /^(ENOSPC|EDQUOT|EFBIG|XMinioStorageFull|QuotaExceeded)$/,
    'It is full. Give it more room, or delete snapshots. Until then a restore works only without its undo.',
  ],
  [/^NoSuchBucket$/, 'Create the bucket, or correct its name in --snapshot-store.'],
  [
    /^(InvalidAccessKeyId|SignatureDoesNotMatch|CredentialsProviderError|ExpiredToken|InvalidToken)$/,
    "Give Planedeck valid credentials, in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or as its pod's identity.",
  ],
  [/^(AuthorizationHeaderMalformed|PermanentRedirect)$/, "Set AWS_REGION to the bucket's region."],
  [/^(EACCES|EPERM|EROFS)$/, "Let Planedeck's user read and write the folder, and do not mount it read-only."],
  [/^(ENOTDIR|EEXIST)$/, 'Name a folder in --snapshot-store, and not a file.'],
  [/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/, "Name the CA of the S3 server's certificate in NODE_EXTRA_CA_CERTS."],
  [
    /^(ECONN\w+|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ETIMEDOUT|EPIPE|TimeoutError)$/,
    'Check that it is running and can be reached from here, and that AWS_ENDPOINT_URL names it.',
  ],
  [
    new RegExp(`^(${ALTERED}|ENOENT|NoSuchKey)$`),
    'It did not give back the file that it had just taken. Check that nothing else changes or removes its files.',
  ],
];

export function storeCheck(report: StoreReport): Check {
  return { ...CHECK, ...outcomeOf(report) };
}

function outcomeOf({ place, triedAt, keepsVersions, fault }: StoreReport): Outcome {
  if (fault) {
    const [verb, permission] = STEPS[fault.step];
    const remedy =
      fault.code === 'AccessDenied'
        ? `Allow ${permission} there for Planedeck's credentials.`
        : (REMEDIES.find(([codes]) => codes.test(fault.code))?.[1] ?? "Planedeck's log has the store's whole answer.");
    return failing(`Planedeck cannot ${verb} ${place} (${fault.code}).`, remedy);
  }
  if (!triedAt) return ok(`${place} can be listed. This replica is read-only, so it did not try to write there.`);
  const kept = keepsVersions ? ' The bucket keeps what is deleted, so a file is written only once a day.' : '';
  return ok(`A small file was written to ${place}, read back and deleted at ${triedAt}.${kept}`);
}

/** A store that takes the small file may still refuse the platform's state. */
export function withSavingFailure(check: Check, failure: string | undefined): Check {
  if (check.id !== CHECK.id || failure === undefined) return check;
  const summary = "The platform's state could not be saved, so a recovery would lack the latest changes.";
  if (check.level !== 'ok') return { ...check, details: [summary, failure] };
  return { ...check, ...failing(summary, 'Fix the cause. Planedeck keeps trying.'), details: [failure] };
}

/** For an installation that has no store, which is a fault only if snapshots are scheduled. */
export function noStoreChecks(scheduled: number): Check[] {
  if (scheduled === 0) return [];
  const summary = `Snapshots are off, although they are scheduled for ${plural(scheduled, 'control plane')}.`;
  return [
    { ...CHECK, ...failing(summary, "Name a store with --snapshot-store, or with the chart's snapshots.bucket.") },
  ];
}
