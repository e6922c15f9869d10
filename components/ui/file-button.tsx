import clsx from 'clsx';
import { Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { buttonClass } from './button';

export function FileButton({ onPick, children }: { onPick(file: File): void; children: ReactNode }): ReactNode {
  return (
    <label className={clsx(buttonClass(), 'cursor-pointer outline-accent has-focus-visible:outline-2')}>
      <Upload /> {children}
      <input
        type="file"
        className="sr-only"
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) onPick(file);
          // So that the same file can be chosen again once it has been corrected.
          target.value = '';
        }}
      />
    </label>
  );
}
