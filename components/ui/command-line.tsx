import type { ReactNode } from 'react';
import { shellWord } from '@/lib/text';
import { CopyButton } from './identifier';

/** A command to copy. Each word is quoted for the shell if it needs that, since a tenant may have chosen it. */
export function CommandLine({ words }: { words: string[] }): ReactNode {
  const command = words.map(shellWord).join(' ');
  return (
    <div className="flex items-center justify-between gap-2 rounded-md bg-raised py-1.5 pr-1.5 pl-3">
      <code className="text-xs wrap-anywhere">
        {/* Each in a box of its own, so that a flag does not break after its dash. */}
        {words.flatMap((word, index) => [
          index > 0 && ' ',
          <span key={index} className="inline-block">
            {shellWord(word)}
          </span>,
        ])}
      </code>
      <CopyButton value={command} label="the command" />
    </div>
  );
}
