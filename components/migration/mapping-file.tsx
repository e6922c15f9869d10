import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { toCsv } from '@/lib/files/csv';
import { destinationOf, withMapping } from '@/lib/migration/assign';
import { plural } from '@/lib/numbers';
import { useAction } from '../api/use-action';
import { Button, FileButton } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { download } from '../ui/download';
import type { DraftProps } from './use-draft';

export function MappingFile({ inventory: { candidates }, draft, edit }: DraftProps): ReactNode {
  const reading = useAction({
    async mutationFn(file: File) {
      // Loaded on demand, since it brings the YAML parser with it.
      const { checkMappingSize, readMapping } = await import('@/lib/migration/mapping/read');
      checkMappingSize(file.size);
      return readMapping(new Uint8Array(await file.arrayBuffer()), new Set(candidates.map(({ name }) => name)));
    },
    onSuccess: (mapping) => edit(withMapping(draft, mapping)),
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
        <FileButton onPick={reading.mutate}>Import a file</FileButton>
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
        <Callout tone="info">
          Imported {plural(Object.keys(reading.data).length, 'assignment')}, in place of any earlier file&apos;s.
        </Callout>
      )}
    </Card>
  );
}
