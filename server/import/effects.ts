import { blueprintEffects } from '@/lib/blueprints/effects';
import { classEffects } from '@/lib/classes/rules';
import { createEffects, type Judgement } from '@/lib/import/judge';
import type { ImportedObject } from '@/lib/import/prepare';
import type { Effect } from '@/lib/plan/api';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import type { ControlPlane, ControlPlaneClass } from '@/lib/schemas/kplane';
import type { WriteContext } from '../cluster/cluster';
import { effectsOfEdit } from '../control-planes/effects';

/** What writing one object does, by the same functions as its form uses. */
export function effectsOfImport(opened: WriteContext, subject: ImportedObject, judgement: Judgement): Effect[] {
  const { fleet, visibility } = opened;
  const { wanted, problems } = judgement;
  switch (subject.kind) {
    case 'ControlPlaneClass':
      return classEffects(subject.previous, wanted as ControlPlaneClass, fleet, visibility);
    case 'Blueprint':
    case 'ClusterBlueprint':
      return blueprintEffects(subject.previous, wanted as AnyBlueprint, fleet, visibility);
    case 'ControlPlane': {
      const next = wanted as ControlPlane;
      if (subject.previous) return effectsOfEdit(opened, subject.previous, next);
      // Retained data brings its snapshots along, and the new schedule may keep fewer of them.
      const unscheduled = { ...next, metadata: { ...next.metadata, annotations: undefined } };
      const pushedOut = effectsOfEdit(opened, unscheduled, next).filter(({ what }) => what === 'snapshot');
      return [...createEffects(next, problems, fleet), ...pushedOut];
    }
    case 'ControlPlaneEndpoint':
    case 'ControlPlaneRegistration':
      return [];
  }
}
