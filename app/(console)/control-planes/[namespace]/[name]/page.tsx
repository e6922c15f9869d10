import type { ReactNode } from 'react';
import { QuickConnect } from '@/components/access/connect';
import { AddonsState } from '@/components/addons/addons-state';
import { BlueprintUpdateNote } from '@/components/blueprints/lineage';
import { Lifetime } from '@/components/control-plane/lifetime';
import { Verdict } from '@/components/control-plane/verdict';
import { ControllersState } from '@/components/controllers/controllers-state';
import { ContentsBrief } from '@/components/explore/contents';
import { PressingFindings } from '@/components/findings/finding-list';
import { Backup } from '@/components/snapshots/backup';

export default function OverviewPage(): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-6 pt-1">
      <Verdict findings={<PressingFindings />}>
        <ControllersState />
        <AddonsState />
        <BlueprintUpdateNote />
      </Verdict>
      <QuickConnect />
      <div className="grid grid-cols-1 gap-x-10 gap-y-7 sm:grid-cols-2 lg:grid-cols-3">
        <ContentsBrief />
        <Lifetime />
        <Backup />
      </div>
    </div>
  );
}
