import type { Issue, MigrationView, PlanIssues, PlanView } from '@/lib/migration/api';
import { secondsLeft, STEPS, type Journal } from '@/lib/migration/journal';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { listSome } from '@/lib/text';
import { printResult, say } from './output';

const ROWS_SHOWN = 50;
const SUBJECTS_SHOWN = 10;

function printSection(title: string, lines: string[], limit = Infinity): void {
  if (lines.length === 0) return;
  say(`\n${title}`);
  for (const line of lines.slice(0, limit)) say(`  ${line}`);
  if (lines.length > limit) say(`  and ${lines.length - limit} more, which "plan -o json" lists`);
}

function issueLines(issues: Issue[], blocks: boolean): string[] {
  return issues.flatMap(({ code, message, remedy, subjects, acknowledgeable }) => [
    `${code}: ${message}`,
    ...subjects.slice(0, SUBJECTS_SHOWN).map((subject) => `  - ${subject}`),
    ...(subjects.length > SUBJECTS_SHOWN ? [`  - and ${subjects.length - SUBJECTS_SHOWN} more`] : []),
    `  ${remedy}${blocks && acknowledgeable ? ` Pass --acknowledge ${code}.` : ''}`,
  ]);
}

export function printPlan({ changes, newNamespaces, access, warnings, blockers }: PlanView): void {
  const moves = changes.map(({ kind, name, after }) => {
    const names = kind === CONTROL_PLANES.kind ? ` (path ${after.clusterPath}, ${after.managementNamespace})` : '';
    return `${kind} ${name} -> ${after.namespace}${names}`;
  });
  const gains = access.map(
    ({ subjects, role, namespace }) => `${listSome(subjects)}: ${role} in ${namespace ?? 'every namespace'}`,
  );
  printSection('Objects', moves, ROWS_SHOWN);
  printSection('New namespaces', newNamespaces, ROWS_SHOWN);
  printSection('Who will have access', gains, ROWS_SHOWN);
  printIssues({ warnings, blockers });
}

export function printIssues({ warnings, blockers }: PlanIssues): void {
  printSection('Warnings', issueLines(warnings, false));
  printSection('Blockers', issueLines(blockers, true));
  say('');
}

/** Prints a line when a step begins and as its count moves, which reads as well in a log as on a terminal. */
export function progressPrinter(): (journal: Journal) => void {
  let last = '';
  return ({ steps }) => {
    const index = steps.findIndex(({ state }) => state === 'running');
    const step = steps[index];
    if (!step) return;
    const count = step.done > 0 && step.done < step.total ? `: ${step.done} of ${step.total}` : '';
    const line = `[${index + 1}/${steps.length}] ${STEPS[step.name].title}${count}`;
    if (line !== last) say(`${line} (about ${secondsLeft(steps, Date.now())} s left)`);
    last = line;
  };
}

/** Where the control planes of a migration that is abandoned stand, and what else its admin should know. */
export function printState({ whereabouts = [], notes }: MigrationView): void {
  const lines = whereabouts.map(({ name, places, advice }) => `${places.join(' and ') || name}: ${advice}`);
  printSection('Control planes', lines);
  for (const text of notes) say(text);
}

export function printOutcome(migration: MigrationView, { withWhereabouts = true } = {}): void {
  const { id, phase, awaiting } = migration;
  say(`\nThe migration ${id} is ${phase}.`);
  printState(withWhereabouts ? migration : { ...migration, whereabouts: undefined });
  printResult(migration);
  if (!awaiting) return;
  say(`The new operator has yet to reconcile ${awaiting.count} of the control planes that were Ready.`);
  if (awaiting.earliestTokenExpiry)
    say(`Their tokens are not renewed until it does, and the first expires at ${awaiting.earliestTokenExpiry}.`);
}
