import { createInterface } from 'node:readline/promises';
import { AppError, isAppError } from '@/lib/errors';
import type { Plan } from '@/lib/plan/api';
import { describeEffect, isErasing } from '@/lib/plan/words';

let isForProgram = false;

/** For `-o json`. From here on, standard output holds only the result, and all words go to standard error. */
export function reserveOutput(): void {
  isForProgram = true;
  // Next.js reports its start on the console.
  Object.assign(console, { log: console.error, info: console.error });
}

export function say(line: string): void {
  (isForProgram ? process.stderr : process.stdout).write(`${line}\n`);
}

/** For what must stay out of piped output. */
export function note(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** For a command whose output a program may read, `aside` keeps the question out of it. */
export async function confirm(question: string, yes = false, { aside = false, phrase = 'yes' } = {}): Promise<void> {
  if (yes) return (aside ? note : say)(`${question} yes`);
  if (!process.stdin.isTTY) throw new AppError('Invalid', `${question} There is no terminal to ask on, so pass --yes.`);
  const terminal = createInterface({
    input: process.stdin,
    output: aside || isForProgram ? process.stderr : process.stdout,
  });
  const answer = await terminal.question(`${question} Type "${phrase}": `).catch(() => '');
  terminal.close();
  if (answer.trim().toLowerCase() !== phrase.toLowerCase())
    throw new AppError('Invalid', 'Not confirmed, so nothing was changed.');
}

/** A result: for a program with `-o json`, and otherwise in words. */
export function print(output: 'json' | undefined, result: object, words: string): void {
  process.stdout.write(`${output === 'json' ? JSON.stringify(result, null, 2) : words}\n`);
}

/** The result of a command that has said its words along the way. Only `-o json` prints it. */
export function printResult(result: object): void {
  if (isForProgram) print('json', result, '');
}

/** One line that replaces itself, and only on a terminal. */
export function progress(line: string): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY) process.stderr.write(`\r\x1b[K${line.slice(0, (columns || 80) - 1)}`);
}

/** Text that a tenant may have chosen, without the control characters that a terminal would act on. */
export const plain = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

/** One labelled fact to a line. Those that are empty are left out. */
export function facts(values: Record<string, string | undefined>): string {
  return table(Object.entries(values).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : [])));
}

/** Columns as kubectl prints them. The first row is the heading. */
export function table(rows: string[][]): string {
  const widths = rows.reduce<number[]>(
    (most, row) => row.map(({ length }, column) => Math.max(length, most[column] ?? 0)),
    [],
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => plain(cell).padEnd(widths[column] ?? 0))
        .join('   ')
        .trimEnd(),
    )
    .join('\n');
}

export function showPlan({ effects }: Plan): void {
  for (const entry of effects) note(`${isErasing(entry) ? '!' : '-'} ${describeEffect(entry)}`);
}

interface Asking {
  /** Such as `Delete team/dev?`. */
  question: string;
  yes?: boolean;
  /** Without a terminal it goes ahead, since the command itself says what it does, as `delete` does. */
  isExplicit?: boolean;
}

/**
 * Shows a plan, asks for agreement, and makes the change with the plan's confirmation. If the effects have grown
 * meanwhile, a person is shown the new plan and asked again, and a script fails with it.
 */
export async function applyPlan<Result>(
  plan: Plan,
  asking: Asking,
  apply: (confirmation: string) => Promise<Result>,
): Promise<Result> {
  const { question, yes, isExplicit } = asking;
  const isAsked = process.stdin.isTTY && !yes;
  showPlan(plan);
  if (isAsked || (!yes && !isExplicit)) await confirm(question, false, { aside: true, phrase: plan.typeToConfirm });
  return apply(plan.confirmation).catch((error: unknown) => {
    const grown = isAppError(error, 'PlanChanged') && error.details.plan;
    if (!grown) throw error;
    if (!isAsked) {
      showPlan(grown);
      throw error;
    }
    note(error.message);
    return applyPlan(grown, asking, apply);
  });
}
