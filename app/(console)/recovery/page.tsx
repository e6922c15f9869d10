import type { ReactNode } from 'react';
import { RecoveryPage } from '@/components/recovery/recovery-page';
import { StoredSnapshots } from '@/components/snapshots/stored-snapshots';

export const metadata = { title: 'Recovery' };

export default function Page(): ReactNode {
  return (
    <RecoveryPage>
      <StoredSnapshots />
    </RecoveryPage>
  );
}
