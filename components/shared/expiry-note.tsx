import type { ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import { RelativeTime } from '../ui/time';

type Props = Pick<FleetRow, 'expiresAt' | 'expiresIfIdleFor' | 'frozen' | 'protected'>;

export function ExpiryNote({ expiresAt, expiresIfIdleFor, frozen, protected: isProtected }: Props): ReactNode {
  if (!expiresAt) return null;
  if (frozen || isProtected) return 'Expiry on hold';
  return (
    <>
      Expiry <RelativeTime at={expiresAt} />
      {expiresIfIdleFor && ', if idle'}
    </>
  );
}
