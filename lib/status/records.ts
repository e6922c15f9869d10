import { plural } from '../numbers';
import type { Unlinked } from '../relink/api';
import { CAUSES, isPressing } from '../relink/words';
import { STATE_NAMESPACE } from '../state';
import { failing, ok, someLines, type Check } from './api';

const SHOWN = 10;

/** Whether what Planedeck has stored can be read, and still fits the cluster. `unreadable` has kinds and names. */
export function recordsCheck(unlinked: Unlinked[], unreadable: string[]): Check {
  const check = { id: 'records', title: 'Records' } as const;
  if (unreadable.length > 0) {
    const lines = unreadable.map((name) => `${name} is unreadable`);
    return {
      ...check,
      level: 'failing',
      summary: `${plural(unreadable.length, 'record')} in ${STATE_NAMESPACE} cannot be read. Nothing that rests on one is changed or freed.`,
      details: someLines(lines, SHOWN),
      remedy:
        'If a later release wrote it, upgrade Planedeck. Otherwise restore it from a backup. Without a backup, delete it: a control plane then claims its path again, and "planedeck relink" rebuilds the record of tenants.',
    };
  }
  const causes = unlinked.map(({ name, cause }) => `${name}: ${CAUSES[cause]}`);
  const details = someLines(causes, SHOWN);
  const pressing = unlinked.filter(isPressing).length;
  const remedy = 'If they were restored, relink them, here or with "planedeck relink". If not, forget them.';
  if (pressing > 0) {
    const summary = `${plural(pressing, 'namespace')} no longer ${pressing === 1 ? 'fits' : 'fit'} the records, as after a restore. Quotas and members there are left as they are, and their paths stay closed.`;
    return { ...check, ...failing(summary, remedy), details };
  }
  if (unlinked.length === 0) return { ...check, ...ok('They can be read, and fit the cluster.') };
  return { ...check, ...ok('They can be read. Some are of namespaces that have gone.'), details, remedy };
}
