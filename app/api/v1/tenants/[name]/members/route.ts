export { listMembers as GET, removeMember as DELETE, setMember as POST } from '@/server/tenants/members';
