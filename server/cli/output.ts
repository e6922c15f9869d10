import { createInterface } from 'node:readline/promises';
import { AppError, isAppError } from '@/lib/errors';
import type { Plan } from '@/lib/plan/api';
import { describeEffect, isErasing } from '@/lib/plan/words';

let isForProgram = false;
let cluster: string | undefined;

/** From here on, every question begins with this cluster's name. */
export function nameCluster(name: string): void {
  cluster = name;
}

/** For `-o json`. From here on, standard output holds only the result, and all words go to standard error. */
export function reserveOutput(): void {
  isForProgram = true;
  // Next.js reports its start on the console.
  Object.assign(console, { log: console.error, info: console.error });
}

export function say(line: string): void {
  (isForProgram ? process.stderr : process.stdout).write(`${plainLines(line)}\n`);
}

/** For what must stay out of piped output. */
export function note(line: string): void {
  process.stderr.write(`${plainLines(line)}\n`);
}

/** For a command whose output a program may read, `aside` keeps the question out of it. */
export async function confirm(asked: string, yes = false, { aside = false, phrase = 'yes' } = {}): Promise<void> {
  const question = cluster ? `On ${cluster}: ${plain(asked)}` : asked;
  if (yes) return (aside ? note : say)(`${question} yes`);
  if (!process.stdin.isTTY)
    throw new AppError('Invalid', `${question} There is no terminal to confirm this on, so pass --yes.`);
  const terminal = createInterface({
    input: process.stdin,
    output: aside || isForProgram ? process.stderr : process.stdout,
  });
  const answer = await terminal.question(plainLines(`${question} Type "${plain(phrase)}": `)).catch(() => '');
  terminal.close();
  if (answer.trim().toLowerCase() !== phrase.toLowerCase())
    throw new AppError('Invalid', 'Not confirmed, so nothing was changed.');
}

/** A result: for a program with `-o json`, and otherwise in words. */
export function print(output: 'json' | undefined, result: object, words: string): void {
  process.stdout.write(`${output === 'json' ? plainJson(JSON.stringify(result, null, 2)) : plainLines(words)}\n`);
}

/** The result of a command that has already reported its progress in words. Only `-o json` prints it. */
export function printResult(result: object): void {
  if (isForProgram) print('json', result, '');
}

/** One line that replaces itself, and only on a terminal. */
export function progress(line: string): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY) process.stderr.write(`\r\x1b[K${plain(line).slice(0, (columns || 80) - 1)}`);
}

/** What a terminal would act on: control characters, and the marks that reverse the direction of text. */
const ACTIVE = /[\p{Cc}\p{Bidi_Control}]/gu;

/** Text that a tenant or a server may have chosen, on one line and without anything that a terminal would act on. */
export const plain = (text: string): string => text.replace(ACTIVE, ' ');

/** Like `plain`, but it keeps line breaks and tabs. */
export const plainLines = (text: string): string =>
  text.replace(ACTIVE, (character) => ('\n\t'.includes(character) ? character : ' '));

/** The same value, with escapes for the characters that JSON allows in a string and a terminal would act on. */
export const plainJson = (json: string): string =>
  json.replace(ACTIVE, (character) =>
    '\n\t'.includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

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
