import { plural } from '../numbers';
import type { Unlinked } from '../relink/api';
import { CAUSES, isPressing } from '../relink/words';
import { STATE_NAMESPACE } from '../state';
import type { Check } from './api';

const SHOWN = 10;

/** Whether what Planedeck has stored can be read, and still fits the cluster. `unreadable` has kinds and names. */
export function recordsCheck(unlinked: Unlinked[], unreadable: string[]): Check {
  const check = { id: 'records', title: 'Records' } as const;
  const some = (lines: string[]): string[] =>
    lines.length > SHOWN ? [...lines.slice(0, SHOWN), `and ${lines.length - SHOWN} more`] : lines;
  if (unreadable.length > 0) {
    return {
      ...check,
      level: 'failing',
      summary: `${plural(unreadable.length, 'record')} in ${STATE_NAMESPACE} cannot be read. Nothing that rests on one is changed or freed.`,
      details: some(unreadable.map((name) => `${name} is unreadable`)),
      remedy:
        'If a later release wrote it, upgrade Planedeck. Otherwise restore it from a backup. Without a backup, delete it: a control plane then claims its path again, and "planedeck relink" rebuilds the record of tenants.',
    };
  }
  const details = some(unlinked.map(({ name, cause }) => `${name}: ${CAUSES[cause]}`));
  const pressing = unlinked.filter(isPressing).length;
  const remedy = 'If they were restored, relink them, here or with "planedeck relink". If not, forget them.';
  if (pressing > 0) {
    const summary = `${plural(pressing, 'namespace')} no longer ${pressing === 1 ? 'fits' : 'fit'} the records, as after a restore. Quotas and members there are left as they are, and their paths stay closed.`;
    return { ...check, level: 'failing', summary, details, remedy };
  }
  if (unlinked.length === 0) return { ...check, level: 'ok', summary: 'They can be read, and fit the cluster.' };
  return {
    ...check,
    level: 'ok',
    summary: 'They can be read. Some are of namespaces that have gone.',
    details,
    remedy,
  };
}
