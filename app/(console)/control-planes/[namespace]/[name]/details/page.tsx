import type { ReactNode } from 'react';
import { LineageSection } from '@/components/blueprints/lineage';
import { Conditions, Endpoints, Names, Settings } from '@/components/control-plane/details';
import { Size } from '@/components/control-plane/size';
import { RequestsSection } from '@/components/usage/requests-section';

export default function DetailsPage(): ReactNode {
  return (
    <div className="divide-y">
      <Settings />
      <LineageSection />
      <Endpoints />
      <Names />
      <Conditions />
      <Size />
      <RequestsSection />
    </div>
  );
}
