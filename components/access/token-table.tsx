import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import type { TokenView } from '@/lib/access/api';
import { CP } from '@/lib/contract/call';
import { AppError, isAppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { directWrite } from '../api/use-change';
import { TOKEN_GONE } from '../shared/issued-access';
import { Button } from '../ui/button';
import { ChangeDialog } from '../ui/change-dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';

type Row = TokenView & { controlPlane: Ref };

/** With `byPlace`, the rows are one person's and say where each leads. Otherwise they say whose they are. */
export function TokenTable({
  rows,
  byPlace,
  onRevoked,
}: {
  rows: Row[];
  byPlace?: boolean;
  onRevoked(): unknown;
}): ReactNode {
  // Held here and not in the row, which goes as soon as its token does.
  const [revoking, setRevoking] = useState<Row>();
  return (
    <>
      {rows.length === 0 && <p className="p-4 text-muted">No tokens.</p>}
      <ul className="divide-y">
        {rows.map((row) => {
          const { id, name, user, level, expiresAt, lastUsedAt, controlPlane } = row;
          return (
            <li key={id} className="flex items-center justify-between gap-3 py-2 pr-1.5 pl-4">
              <div className="grid min-w-0 gap-0.5 wrap-anywhere">
                <p>
                  <code className="font-medium">{name ?? user}</code> <Tag>{level}</Tag>{' '}
                  {byPlace && (
                    <Link href={`${controlPlanePage(controlPlane)}/access`} className="link">
                      {keyOf(controlPlane)}
                    </Link>
                  )}
                </p>
                <p className="text-xs text-muted">
                  {name ? `Made by ${user}` : 'Personal'} · Expires <RelativeTime at={expiresAt} /> ·{' '}
                  {lastUsedAt ? (
                    <>
                      Used <RelativeTime at={lastUsedAt} />
                    </>
                  ) : (
                    'Never used'
                  )}
                </p>
              </div>
              <Button
                tone="quiet"
                aria-label={`Revoke ${name ?? `a personal token of ${user}`}`}
                onClick={() => setRevoking(row)}
              >
                Revoke
              </Button>
            </li>
          );
        })}
      </ul>
      <CloseDialog value={() => setRevoking(undefined)}>
        {revoking && <RevokeDialog token={revoking} onRevoked={onRevoked} />}
      </CloseDialog>
    </>
  );
}

function RevokeDialog({
  token: { id, name, user, level, createdAt, controlPlane },
  onRevoked,
}: {
  token: Row;
  onRevoked(): unknown;
}): ReactNode {
  const revocation = directWrite(`DELETE ${CP}/{name}/access/{id}`, { params: { ...controlPlane, id } });
  const run: typeof revocation.run = (query) =>
    revocation.run(query).catch((error: unknown) => {
      throw isAppError(error, 'NotFound') ? new AppError('NotFound', TOKEN_GONE) : error;
    });
  return (
    <ChangeDialog
      title={`Revoke ${name ?? `a personal token of ${user}`}`}
      name={name ?? 'revoke'}
      verb="Revoke"
      change={{ ...revocation, run }}
      onDone={onRevoked}
    >
      <p className="wrap-anywhere">
        This is the {level} token for <code>{keyOf(controlPlane)}</code> that was made <RelativeTime at={createdAt} />.
        Whatever uses it is cut off within seconds, including open watches.
        {!name && ` While ${user} is a member they can get another. To stop that, remove them from the tenant.`}
      </p>
    </ChangeDialog>
  );
}
