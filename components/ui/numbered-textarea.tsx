import { useEffect, useMemo, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { Textarea } from './field';

const LINE_PX = 16;

interface Props extends ComponentProps<'textarea'> {
  value: string;
  rows: number;
  /** The lines that errors name. Each is marked, and the first is scrolled to. */
  faultLines?: number[];
}

/** With line numbers, which errors refer to. Only those in view are drawn, since a file may have many thousands. */
export function NumberedTextarea({ faultLines = [], ...props }: Props): ReactNode {
  const { value, rows } = props;
  const [faultLine] = faultLines;
  const [scrolled, setScrolled] = useState(0);
  const area = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (faultLine) area.current?.scrollTo({ top: (faultLine - rows / 2) * LINE_PX });
  }, [faultLine, rows]);
  const lines = useMemo(() => value.split('\n').length, [value]);
  const first = Math.floor(scrolled / LINE_PX);
  const numbers = Array.from({ length: Math.min(rows + 2, lines - first) }, (_, index) => first + index + 1);
  const width = `calc(${Math.max(2, String(lines).length)}ch + 1rem)`;
  return (
    <div className="relative flex font-mono text-xs" style={{ lineHeight: `${LINE_PX}px` }}>
      <Textarea
        {...props}
        ref={area}
        wrap="off"
        className="resize-none"
        style={{ paddingLeft: `calc(${width} + 0.5rem)` }}
        onScroll={({ currentTarget }) => setScrolled(currentTarget.scrollTop)}
      />
      <div
        aria-hidden
        style={{ width }}
        className="pointer-events-none absolute inset-y-px left-px overflow-hidden rounded-l-md border-r bg-raised"
      >
        <div className="py-1.5 text-right text-muted *:pr-2" style={{ marginTop: -(scrolled % LINE_PX) }}>
          {numbers.map((number) => (
            <div
              key={number}
              className={faultLines.includes(number) ? 'bg-bad font-semibold text-on-accent' : undefined}
            >
              {number}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
