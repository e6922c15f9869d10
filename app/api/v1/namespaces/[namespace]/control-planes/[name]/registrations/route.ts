export { createRegistration as POST, listRegistrations as GET } from '@/server/registrations/commands';
