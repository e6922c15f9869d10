import type { Metadata } from 'next';

export { ControlPlaneFrame as default } from '@/components/control-plane/frame';

export async function generateMetadata({ params }: { params: Promise<{ name: string }> }): Promise<Metadata> {
  return { title: (await params).name };
}
