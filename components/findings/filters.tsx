import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FindingsPage } from '@/lib/findings/api';
import { countOrMore } from '@/lib/numbers';
import { CODES, FINDING_CODES } from '@/lib/problems/catalogue';
import { SEVERITIES } from '@/lib/problems/severity';
import { SeverityBadge } from '../shared/severity';
import { Button } from '../ui/button';
import { SearchBox, Select } from '../ui/field';
import { Shortened } from '../ui/identifier';
import type { UrlState } from '../ui/use-url-state';

export type FindingsViewKey = 'q' | 'severity' | 'code' | 'namespace' | 'name' | 'offset';

interface FiltersProps {
  view: UrlState<FindingsViewKey>;
  data: Pick<FindingsPage, 'counts' | 'codes'> | undefined;
  /** A cluster is missing from the counts. */
  isPartial?: boolean;
  onChange(changes: UrlState<FindingsViewKey>): void;
}

export function Filters({ view, data, isPartial, onChange }: FiltersProps): ReactNode {
  const subject = [view.namespace, view.name].filter(Boolean).join('/');
  const kinds = FINDING_CODES.filter((code) => data?.codes[code] || code === view.code);
  return (
    <div role="search" className="flex flex-wrap gap-2">
      {SEVERITIES.map((severity) => (
        <Button
          key={severity}
          aria-pressed={view.severity === severity}
          onClick={() => onChange({ severity: view.severity === severity ? undefined : severity, code: undefined })}
          className="aria-pressed:border-accent aria-pressed:bg-accent/6"
        >
          <SeverityBadge severity={severity} />
          <span className="font-normal text-muted tabular-nums">
            {data ? countOrMore(data.counts[severity], isPartial) : '–'}
          </span>
        </Button>
      ))}
      {subject && (
        <Button
          className="max-w-full"
          title="Show every control plane"
          onClick={() => onChange({ namespace: undefined, name: undefined })}
        >
          <Shortened value={subject} /> <X className="shrink-0" />
        </Button>
      )}
      <SearchBox
        placeholder="Search names and messages"
        className="flex-1 basis-56"
        value={view.q}
        onChange={(q) => onChange({ q })}
      />
      <div className="w-full sm:w-80">
        <Select
          aria-label="Kind of finding"
          none="All kinds"
          options={kinds.map((code) => [
            code,
            `${CODES[code].finding.title} (${countOrMore(data?.codes[code] ?? 0, isPartial)})`,
          ])}
          value={view.code ?? ''}
          onChange={(code) => onChange({ code, severity: undefined })}
        />
      </div>
    </div>
  );
}
