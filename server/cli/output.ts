import { createInterface } from 'node:readline/promises';
import { AppError } from '@/lib/errors';

export function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** For what must stay out of piped output. */
export function note(line: string): void {
  process.stderr.write(`${line}\n`);
}

export async function confirm(question: string, yes = false): Promise<void> {
  if (yes) return say(`${question} yes`);
  if (!process.stdin.isTTY) throw new AppError('Invalid', `${question} There is no terminal to ask on, so pass --yes.`);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} Type "yes": `).catch(() => '');
  terminal.close();
  if (answer.trim().toLowerCase() !== 'yes') throw new AppError('Invalid', 'Not confirmed, so nothing was changed.');
}
