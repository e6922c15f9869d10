export { Registrations as default } from '@/components/registrations/registrations';
