import type { Metadata } from 'next';

export { TenantFrame as default } from '@/components/tenants/frame';

export async function generateMetadata({ params }: { params: Promise<{ name: string }> }): Promise<Metadata> {
  return { title: (await params).name };
}
