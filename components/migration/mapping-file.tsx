import { useMutation } from '@tanstack/react-query';
import clsx from 'clsx';
import { Download, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { destinationOf } from '@/lib/migration/assign';
import { toCsv } from '@/lib/migration/mapping/csv';
import { Button, buttonClass } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { download } from '../ui/download';
import type { DraftProps } from './assign-screen';
import { plural } from './paged-table';

export function MappingFile({ inventory: { candidates }, draft, edit }: DraftProps): ReactNode {
  const reading = useMutation({
    async mutationFn(file: File) {
      // Loaded on demand, since it brings the YAML parser with it.
      const { checkMappingSize, readMapping } = await import('@/lib/migration/mapping/read');
      checkMappingSize(file.size);
      return readMapping(new Uint8Array(await file.arrayBuffer()), new Set(candidates.map(({ name }) => name)));
    },
    onSuccess: (mapping) => edit({ chosen: { ...draft.chosen, ...mapping } }),
  });

  function exportCsv(): void {
    const rows = candidates.map((each) => [
      each.name,
      destinationOf(each, draft).namespace,
      each.className ?? '',
      each.clusterPath,
    ]);
    download('mapping.csv', toCsv([['name', 'namespace', 'class', 'cluster path'], ...rows]), 'text/csv');
  }

  return (
    <Card title="Mapping file">
      <p className="text-muted">
        CSV with the columns <code>name</code> and <code>namespace</code>, or YAML or JSON that maps one to the other.
      </p>
      <div className="flex flex-wrap gap-2">
        <label className={clsx(buttonClass(), 'cursor-pointer outline-accent has-focus-visible:outline-2')}>
          <Upload /> Import a file
          <input
            type="file"
            className="sr-only"
            onChange={({ target }) => {
              const [file] = target.files ?? [];
              if (file) reading.mutate(file);
              // So that the same file can be chosen again once it has been corrected.
              target.value = '';
            }}
          />
        </label>
        <Button onClick={exportCsv}>
          <Download /> Export CSV
        </Button>
      </div>
      {reading.error && (
        <Callout tone="bad" title="Nothing was imported">
          {reading.error.message}
        </Callout>
      )}
      {reading.data && (
        <Callout tone="info">Imported {plural(Object.keys(reading.data).length, 'assignment')}.</Callout>
      )}
    </Card>
  );
}
